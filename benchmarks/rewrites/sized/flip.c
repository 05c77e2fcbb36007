// Transposes a matrix.
#include "drawn.h"

void kernel(int rows, int columns, const float* in, float* out) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) out[j * rows + i] = in[i * columns + j];
}

int main(void) {
  int n = Size(64), m = Size(64);
  kernel(n, m, Floats(n * m), Floats(n * m));
  return 0;
}
