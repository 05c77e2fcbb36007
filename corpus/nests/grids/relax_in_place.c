// Over-relaxation, in which each point needs its new neighbours.
enum { N = 140, SWEEPS = 3 };
double u[N][N], source[N][N];

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) u[i][j] = 1 / (double)((7 * i + j) % 13 + 2);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) source[i][j] = 1 / (double)((7 * i + j) % 17 + 2);
}

void loop(void) {
  for (int sweep = 0; sweep < SWEEPS; sweep++)
    for (int y = 1; y < N - 1; y++)
      for (int x = 1; x < N - 1; x++)
        u[y][x] += 0.4 * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1] - 4 * u[y][x] +
                          source[y][x]);
}
