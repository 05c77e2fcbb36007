// One generation of the game of life.
// Variants: T=int32_t, N=35
#include <stdint.h>

typedef uint8_t T;
enum { N = 130 };
T now[N][N], next[N][N];

void init(void) {
  for (int y = 0; y < N; y++) {
    for (int x = 0; x < N; x++) now[y][x] = (x * x + 3 * y * x + y) % 7 < 3;
  }
}

void loop(void) {
  for (int y = 1; y < N - 1; y++) {
    for (int x = 1; x < N - 1; x++) {
      T above = now[y - 1][x - 1] + now[y - 1][x] + now[y - 1][x + 1];
      T below = now[y + 1][x - 1] + now[y + 1][x] + now[y + 1][x + 1];
      T around = above + below + now[y][x - 1] + now[y][x + 1];
      next[y][x] = (around | now[y][x]) == 3;
    }
  }
}
