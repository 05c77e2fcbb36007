// Rows that are reached through pointers, and so might overlap.
enum { N = 120 };
float storage[N][N];
float* row[N];

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) storage[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < N; i++) row[i] = storage[i * 7 % N];
}

void loop(void) {
  for (int c = 0; c < N; c++)
    for (int r = 1; r < N; r++) row[r][c] += 0.5f * row[r - 1][c];
}
