// A product of complex matrices, with the parts in separate arrays.
enum { N = 72 };
float a_re[N][N], a_im[N][N], b_re[N][N], b_im[N][N], c_re[N][N], c_im[N][N];

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a_re[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a_im[i][j] = 1 / (float)((7 * i + j) % 17 + 2);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) b_re[i][j] = 1 / (float)((7 * i + j) % 19 + 2);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) b_im[i][j] = 1 / (float)((7 * i + j) % 23 + 2);
}

void loop(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      float re = 0, im = 0;
      for (int k = 0; k < N; k++) {
        re += a_re[i][k] * b_re[k][j] - a_im[i][k] * b_im[k][j];
        im += a_re[i][k] * b_im[k][j] + a_im[i][k] * b_re[k][j];
      }
      c_re[i][j] = re;
      c_im[i][j] = im;
    }
}
