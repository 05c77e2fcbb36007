// A matrix times a vector, plus a bias.
#include "drawn.h"

void kernel(int rows, int columns, const float* w, const float* x, const float* bias, float* y) {
  for (int i = 0; i < rows; i++) {
    float sum = bias[i];
    for (int j = 0; j < columns; j++) sum += w[i * columns + j] * x[j];
    y[i] = sum;
  }
}

int main(void) {
  int n = Size(64), m = Size(64);
  kernel(n, m, Floats(n * m), Floats(m), Floats(n), Floats(n));
  return 0;
}
