// The least and the largest value of each column.
enum { ROWS = 200, COLUMNS = 160 };
float table[ROWS][COLUMNS], low[COLUMNS], high[COLUMNS];

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) table[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
}

void loop(void) {
  for (int c = 0; c < COLUMNS; c++) {
    low[c] = high[c] = table[0][c];
    for (int r = 1; r < ROWS; r++) {
      if (table[r][c] < low[c]) low[c] = table[r][c];
      if (table[r][c] > high[c]) high[c] = table[r][c];
    }
  }
}
