// Cube roots by three Newton steps, a long chain of divisions for each element.
// Variants: T=double
typedef float T;
enum { N = 512 };
T cubes[N], roots[N];

void init(void) {
  for (int i = 0; i < N; i++) cubes[i] = 1 + (T)(i % 57) / 8;
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T root = (cubes[i] + 6) / 7;
    root = (2 * root + cubes[i] / (root * root)) * (T)(1.0 / 3);
    root = (2 * root + cubes[i] / (root * root)) * (T)(1.0 / 3);
    roots[i] = (2 * root + cubes[i] / (root * root)) * (T)(1.0 / 3);
  }
}
