// Gaussian elimination without pivoting, by columns.
enum { N = 100 };
double m[N][N];

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) m[i][j] = 1 / (double)((7 * i + j) % 13 + 2);
}

void loop(void) {
  for (int p = 0; p < N; p++)
    for (int c = p + 1; c < N; c++) {
      const double factor = m[p][c] / (m[p][p] + 50);
      for (int r = p + 1; r < N; r++) m[r][c] -= factor * m[r][p];
    }
}
