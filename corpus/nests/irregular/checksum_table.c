// A checksum that runs through a table, and fixes the order of its cells.
#include <stdint.h>
enum { ROWS = 100, COLUMNS = 200 };
uint32_t cell[ROWS][COLUMNS];
uint32_t checksum;

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) cell[i][j] = (uint32_t)((7 * i + j) * 13 % 251);
}

void loop(void) {
  uint32_t hash = 1;
  for (int c = 0; c < COLUMNS; c++)
    for (int r = 0; r < ROWS; r++) hash = (hash ^ cell[r][c]) * 31 + (hash >> 27);
  checksum = hash;
}
