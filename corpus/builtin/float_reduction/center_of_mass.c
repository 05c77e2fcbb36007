// The center of mass of points in a plane: three sums at once.
// Variants: T=double
typedef float T;
enum { N = 1200 };
T mass[N], x[N], y[N], center_x, center_y;

void init(void) {
  for (int i = 0; i < N; i++) {
    mass[i] = 1 + (T)(i % 5) / 3;
    x[i] = (T)(i % 43) / 7;
    y[i] = (T)(i * 11 % 59) / 9;
  }
}

void loop(void) {
  T total = 0;
  T moment_x = 0;
  T moment_y = 0;
  for (int i = 0; i < N; i++) {
    total += mass[i];
    moment_x += mass[i] * x[i];
    moment_y += mass[i] * y[i];
  }
  center_x = moment_x / total;
  center_y = moment_y / total;
}
