// A weighted sum of two vectors, with a stride.
#include "drawn.h"

void kernel(int n, float a, const float* x, int step, float b, float* y) {
  for (int i = 0; i < n; i++) y[i] = a * x[i * step] + b * y[i];
}

int main(void) {
  int n = Size(1024), step = Size(1);
  kernel(n, (float)Real(2), Floats(n * step + 1), step, (float)Real(1), Floats(n));
  return 0;
}
