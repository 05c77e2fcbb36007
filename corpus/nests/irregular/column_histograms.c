// A histogram of each column, whose subscripts depend on data.
#include <stdint.h>
enum { ROWS = 200, COLUMNS = 64 };
uint8_t pixel[ROWS][COLUMNS];
int count[COLUMNS][256];

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) pixel[i][j] = (uint8_t)((7 * i + j) * 13 % 251);
}

void loop(void) {
  for (int c = 0; c < COLUMNS; c++)
    for (int r = 0; r < ROWS; r++) count[c][pixel[r][c]]++;
}
