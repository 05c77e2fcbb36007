// y = A x, row by row.
enum { ROWS = 48, COLUMNS = 200 };
double matrix[ROWS][COLUMNS], x[COLUMNS], y[ROWS];

void init(void) {
  for (int j = 0; j < COLUMNS; j++) {
    x[j] = 1.0 / (j + 1);
    for (int i = 0; i < ROWS; i++) matrix[i][j] = (i + 2 * j) % 15 - 7;
  }
}

void loop(void) {
  for (int i = 0; i < ROWS; i++) {
    double sum = 0;
    for (int j = 0; j < COLUMNS; j++) sum += matrix[i][j] * x[j];
    y[i] = sum;
  }
}
