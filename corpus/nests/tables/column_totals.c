// The sum of each column of a table.
enum { ROWS = 256, COLUMNS = 200 };
double table[ROWS][COLUMNS], total[COLUMNS];
int rows = ROWS;

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) table[i][j] = 1 / (double)((7 * i + j) % 13 + 2);
}

void loop(void) {
  for (int c = 0; c < COLUMNS; c++) {
    double sum = 0;
    for (int r = 0; r < rows; r++) sum += table[r][c];
    total[c] = sum;
  }
}
