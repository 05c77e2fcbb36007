// How much a small patch differs from each place of an image.
#include <math.h>
enum { SIZE = 64, PATCH = 9 };
float image[SIZE + PATCH][SIZE + PATCH], patch[PATCH][PATCH], difference[SIZE][SIZE];

void init(void) {
  for (int i = 0; i < SIZE + PATCH; i++)
    for (int j = 0; j < SIZE + PATCH; j++) image[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < PATCH; i++)
    for (int j = 0; j < PATCH; j++) patch[i][j] = 1 / (float)((7 * i + j) % 17 + 2);
}

void loop(void) {
  for (int y = 0; y < SIZE; y++)
    for (int x = 0; x < SIZE; x++) {
      difference[y][x] = 0;
      for (int v = 0; v < PATCH; v++)
        for (int u = 0; u < PATCH; u++)
          difference[y][x] += fabsf(image[y + v][x + u] - patch[v][u]);
    }
}
