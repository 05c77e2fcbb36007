// One sum over a whole table. Any other order would round otherwise.
enum { ROWS = 100, COLUMNS = 300 };
float table[ROWS][COLUMNS];
float total;

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) table[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
}

void loop(void) {
  float sum = 0;
  for (int c = 0; c < COLUMNS; c++)
    for (int r = 0; r < ROWS; r++) sum += table[r][c];
  total = sum;
}
