// Divides each row by its root mean square.
#include <math.h>
enum { ROWS = 96, WIDTH = 256 };
float x[ROWS][WIDTH], gain[WIDTH];

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < WIDTH; j++) x[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < WIDTH; i++) gain[i] = 1 / (float)(i % 17 + 2);
}

void loop(void) {
  for (int r = 0; r < ROWS; r++) {
    float squares = 0;
    for (int c = 0; c < WIDTH; c++) squares += x[r][c] * x[r][c];
    const float scale = 1 / sqrtf(squares / WIDTH + 1e-5f);
    for (int c = 0; c < WIDTH; c++) x[r][c] *= scale * gain[c];
  }
}
