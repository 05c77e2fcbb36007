// How far two blocks of an image are apart.
#include "drawn.h"

int kernel(int height, int width, int stride, const uint8_t* a, const uint8_t* b) {
  int sum = 0;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      const int gap = a[y * stride + x] - b[y * stride + x];
      sum += gap < 0 ? -gap : gap;
    }
  return sum;
}

int main(void) {
  int n = Size(32), m = Size(32), stride = m + Size(0);
  Output(kernel(n, m, stride, Bytes(n * stride), Bytes(n * stride)));
  return 0;
}
