// An elementwise sum that is already in the best order.
enum { ROWS = 64, COLUMNS = 256 };
float a[ROWS][COLUMNS], b[ROWS][COLUMNS], sum[ROWS][COLUMNS];

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) a[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) b[i][j] = 1 / (float)((7 * i + j) % 17 + 2);
}

void loop(void) {
  for (int r = 0; r < ROWS; r++)
    for (int c = 0; c < COLUMNS; c++) sum[r][c] = a[r][c] + b[r][c];
}
