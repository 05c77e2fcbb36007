// The length of a vector.
#include "drawn.h"

double kernel(int n, const double* x) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * x[i];
  return sqrt(sum);
}

int main(void) {
  int n = Size(2048);
  Output(kernel(n, Doubles(n)));
  return 0;
}
