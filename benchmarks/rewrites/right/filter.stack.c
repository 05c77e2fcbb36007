// The sums are an array of variable length.
void kernel(int n, int taps, const float* x, const float* h, float* y) {
  const int count = n - taps + 1;
  if (count <= 0) return;
  float sums[count];
  for (int i = 0; i < count; i++) sums[i] = 0;
  for (int t = 0; t < taps; t++)
    for (int i = 0; i < count; i++) sums[i] += h[t] * x[i + t];
  memcpy(y, sums, sizeof sums);
}
