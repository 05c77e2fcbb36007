// Lets clang reorder the sum.
void kernel(int n, const float* restrict x, const float* restrict gain, float* restrict out) {
  float squares = 0;
#pragma clang loop vectorize_width(8) interleave_count(4)
  for (int i = 0; i < n; i++) squares += x[i] * x[i];
  const float scale = 1.0f / sqrtf(squares / (float)n + 1e-5f);
  for (int i = 0; i < n; i++) out[i] = gain[i] * (scale * x[i]);
}
