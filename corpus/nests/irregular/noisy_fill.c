// Fills a table from a generator with state, which must be called in order.
enum { ROWS = 100, COLUMNS = 120 };
float table[ROWS][COLUMNS];
unsigned seed = 1;

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) table[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
}

static float next_noise(void) {
  seed = seed * 69069 + 1;
  return (float)(seed >> 20) / 4096;
}

void loop(void) {
  for (int c = 0; c < COLUMNS; c++)
    for (int r = 0; r < ROWS; r++) table[r][c] += next_noise();
}
