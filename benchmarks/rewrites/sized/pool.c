// The largest value of each block of two by two.
#include "drawn.h"

void kernel(int height, int width, const float* in, float* out) {
  for (int y = 0; y < height / 2; y++)
    for (int x = 0; x < width / 2; x++) {
      const float* at = in + 2 * y * width + 2 * x;
      const float top = at[0] > at[1] ? at[0] : at[1];
      const float bottom = at[width] > at[width + 1] ? at[width] : at[width + 1];
      out[y * (width / 2) + x] = top > bottom ? top : bottom;
    }
}

int main(void) {
  int n = Size(64), m = Size(64);
  kernel(n, m, Floats(n * m), Floats((n / 2) * (m / 2)));
  return 0;
}
