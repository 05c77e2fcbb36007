// A tridiagonal solve in each vertical column of a grid.
enum { LEVELS = 60, CELLS = 240 };
double diagonal[LEVELS][CELLS], value[LEVELS][CELLS], ratio[LEVELS][CELLS];

void init(void) {
  for (int i = 0; i < LEVELS; i++)
    for (int j = 0; j < CELLS; j++) diagonal[i][j] = 1 / (double)((7 * i + j) % 13 + 2);
  for (int i = 0; i < LEVELS; i++)
    for (int j = 0; j < CELLS; j++) value[i][j] = 1 / (double)((7 * i + j) % 17 + 2);
}

void loop(void) {
  for (int c = 0; c < CELLS; c++) {
    for (int l = 1; l < LEVELS; l++) {
      const double pivot = 2 + diagonal[l][c] - ratio[l - 1][c];
      ratio[l][c] = 1 / pivot;
      value[l][c] = (value[l][c] + value[l - 1][c]) / pivot;
    }
    for (int l = LEVELS - 2; l >= 0; l--) value[l][c] += ratio[l][c] * value[l + 1][c];
  }
}
