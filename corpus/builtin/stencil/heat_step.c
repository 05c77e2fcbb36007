// One explicit step of the heat equation on a square plate.
// Variants: N=400
enum { N = 66 };
float before[N][N], after[N][N];

void init(void) {
  for (int y = 0; y < N; y++) {
    for (int x = 0; x < N; x++) before[y][x] = (float)(x * y % 41);
  }
}

void loop(void) {
  for (int y = 1; y < N - 1; y++) {
    for (int x = 1; x < N - 1; x++) {
      float around = before[y - 1][x] + before[y + 1][x] + before[y][x - 1] + before[y][x + 1];
      after[y][x] = 0.6f * before[y][x] + 0.1f * around;
    }
  }
}
