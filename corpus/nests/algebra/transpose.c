// A transposition, whose writes go down the columns.
enum { N = 512 };
float in[N][N], out[N][N];
int n = N;

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) in[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
}

void loop(void) {
  for (int r = 0; r < n; r++)
    for (int c = 0; c < n; c++) out[c][r] = in[r][c];
}
