// One step of smoothing, inside the border of a grid.
#include "drawn.h"

void kernel(int height, int width, const double* in, double* out) {
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++) {
      const double around = in[y * width + x - 1] + in[y * width + x + 1] +
                            in[(y - 1) * width + x] + in[(y + 1) * width + x];
      out[y * width + x] = 0.6 * in[y * width + x] + 0.1 * around;
    }
}

int main(void) {
  int n = Size(48), m = Size(48);
  kernel(n, m, Doubles(n * m), Doubles(n * m));
  return 0;
}
