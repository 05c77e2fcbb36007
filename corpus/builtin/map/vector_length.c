// The lengths of vectors in space. The square root may set errno, which stands in the way.
// Variants: T=float
#include <math.h>

typedef double T;
enum { N = 1024 };
T x[N], y[N], z[N];
double lengths[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    x[i] = (T)(i % 19 - 9);
    y[i] = (T)(i % 7) / 2;
    z[i] = (T)(i % 31 + 1);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) lengths[i] = sqrt((double)(x[i] * x[i] + y[i] * y[i] + z[i] * z[i]));
}
