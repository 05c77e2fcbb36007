// Only the promise.
void kernel(int n, float a, const float* restrict x, int step, float b, float* restrict y) {
  for (int i = 0; i < n; i++) y[i] = a * x[i * step] + b * y[i];
}
