// Relaxes Poisson's equation in place on the cells of one color of a checkerboard.
// Variants: T=float
typedef double T;
enum { N = 66 };
T field[N][N], charge[N][N];

void init(void) {
  for (int y = 0; y < N; y++) {
    for (int x = 0; x < N; x++) {
      field[y][x] = (T)((x + 3 * y) % 19);
      charge[y][x] = (T)(x * y % 5);
    }
  }
}

void loop(void) {
  for (int y = 1; y < N - 1; y++) {
    for (int x = 1 + y % 2; x < N - 1; x += 2) {
      T around = field[y - 1][x] + field[y + 1][x] + field[y][x - 1] + field[y][x + 1];
      field[y][x] = (around + charge[y][x]) / 4;
    }
  }
}
