// Sums in blocks, and multiplies by the reciprocal.
void kernel(int n, float* x) {
  float most = -1e30f;
  for (int i = 0; i < n; i++) most = x[i] > most ? x[i] : most;
  float sums[4] = {0};
  for (int i = 0; i < n; i++) {
    x[i] = expf(x[i] - most);
    sums[i % 4] += x[i];
  }
  const float scale = 1 / ((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (int i = 0; i < n; i++) x[i] *= scale;
}
