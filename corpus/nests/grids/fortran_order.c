// A Laplacian in three dimensions, with its loops in Fortran's order.
enum { N = 36 };
float u[N][N][N], laplacian[N][N][N];
int n = N;

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) u[i][j][k] = 1 / (float)((7 * i + 3 * j + k) % 13 + 2);
}

void loop(void) {
  for (int x = 1; x < n - 1; x++)
    for (int y = 1; y < n - 1; y++)
      for (int z = 1; z < n - 1; z++)
        laplacian[z][y][x] = u[z - 1][y][x] + u[z + 1][y][x] + u[z][y - 1][x] + u[z][y + 1][x] +
                             u[z][y][x - 1] + u[z][y][x + 1] - 6 * u[z][y][x];
}
