// Halves the width and the height of an image by averaging squares of four pixels.
// Variants: T=uint16_t, T=float
#include <stdint.h>

typedef uint8_t T;
enum { HEIGHT = 24, WIDTH = 160 };
T large[2 * HEIGHT][WIDTH][2], small[HEIGHT][WIDTH];

void init(void) {
  for (int y = 0; y < 2 * HEIGHT; y++) {
    for (int x = 0; x < 2 * WIDTH; x++) large[y][x / 2][x % 2] = (T)((3 * x + y * y) % 256);
  }
}

void loop(void) {
  for (long y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++) {
      const T* upper = large[2 * y][x];
      const T* lower = large[2 * y + 1][x];
      small[y][x] = (T)((upper[0] + upper[1] + lower[0] + lower[1]) / 4);
    }
  }
}
