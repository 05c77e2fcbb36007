// Four rows at a time.
void kernel(int rows, int columns, const float* restrict w, const float* restrict x,
            const float* restrict bias, float* restrict y) {
  int i = 0;
  for (; i + 4 <= rows; i += 4) {
    float sums[4];
    memcpy(sums, bias + i, sizeof sums);
    for (int j = 0; j < columns; j++)
      for (int r = 0; r < 4; r++) sums[r] += w[(i + r) * columns + j] * x[j];
    memcpy(y + i, sums, sizeof sums);
  }
  for (; i < rows; i++) {
    float sum = bias[i];
    for (int j = 0; j < columns; j++) sum += w[i * columns + j] * x[j];
    y[i] = sum;
  }
}
