// Back substitution for many right-hand sides, one after the other.
enum { N = 80, SIDES = 64 };
double upper[N][N], x[N][SIDES];

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) upper[i][j] = 1 / (double)((7 * i + j) % 13 + 2);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < SIDES; j++) x[i][j] = 1 / (double)((7 * i + j) % 17 + 2);
}

void loop(void) {
  for (int s = 0; s < SIDES; s++)
    for (int r = N - 1; r >= 0; r--) {
      for (int c = r + 1; c < N; c++) x[r][s] -= upper[r][c] * x[c][s];
      x[r][s] /= upper[r][r] + 4;
    }
}
