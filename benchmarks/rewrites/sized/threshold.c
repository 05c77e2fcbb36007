// Shrinks values towards zero.
#include "drawn.h"

void kernel(int n, const double* x, double amount, double* out) {
  for (int i = 0; i < n; i++) {
    const double size = fabs(x[i]) - amount;
    out[i] = size > 0 ? (x[i] < 0 ? -size : size) : 0;
  }
}

int main(void) {
  int n = Size(1024);
  kernel(n, Doubles(n), Real(0.125), Doubles(n));
  return 0;
}
