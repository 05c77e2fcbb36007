// Eight outputs at a time.
#include <immintrin.h>

void kernel(int n, int taps, const float* x, const float* h, float* y) {
  int i = 0;
  for (; i + 7 + taps <= n; i += 8) {
    __m256 sums = _mm256_setzero_ps();
    for (int t = 0; t < taps; t++)
      sums = _mm256_fmadd_ps(_mm256_broadcast_ss(h + t), _mm256_loadu_ps(x + i + t), sums);
    _mm256_storeu_ps(y + i, sums);
  }
  for (; i + taps <= n; i++) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += h[t] * x[i + t];
    y[i] = sum;
  }
}
