// A matrix product, added to a scaled matrix.
#include "drawn.h"

void kernel(int n, int m, int p, double beta, const double* a, const double* b, double* c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = beta * c[i * m + j] + sum;
    }
}

int main(void) {
  int n = Size(32), m = Size(32), p = Size(32);
  kernel(n, m, p, Real(0), Doubles(n * p), Doubles(p * m), Doubles(n * m));
  return 0;
}
