// Solves a triangular system whose diagonal is one.
#include "drawn.h"

void kernel(int n, const double* lower, double* x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) x[i] -= 0.01 * lower[i * n + j] * x[j];
}

int main(void) {
  int n = Size(64);
  kernel(n, Doubles(n * n), Doubles(n));
  return 0;
}
