// The sum of each row, where each addition waits for the one before.
enum { ROWS = 90, COLUMNS = 400 };
float table[ROWS][COLUMNS], total[ROWS];
int rows = ROWS;

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) table[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
}

void loop(void) {
  for (int r = 0; r < rows; r++) {
    float sum = 0;
    for (int c = 0; c < COLUMNS; c++) sum += table[r][c];
    total[r] = sum;
  }
}
