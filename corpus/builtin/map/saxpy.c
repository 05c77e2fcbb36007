// y = a x + y in single precision.
// Variants: N=100000
enum { N = 2048 };
float a = 0.75f, x[N], y[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    x[i] = (float)(i % 17) / 16;
    y[i] = (float)(i % 5);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) y[i] = a * x[i] + y[i];
}
