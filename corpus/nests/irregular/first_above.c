// A search in each column that stops at its first hit.
enum { ROWS = 150, COLUMNS = 150 };
int level[ROWS][COLUMNS], found[COLUMNS];

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) level[i][j] = (int)((7 * i + j) * 13 % 251);
}

void loop(void) {
  for (int c = 0; c < COLUMNS; c++)
    for (int r = 0; r < ROWS; r++)
      if (level[r][c] > 248) {
        found[c] = r;
        break;
      }
}
