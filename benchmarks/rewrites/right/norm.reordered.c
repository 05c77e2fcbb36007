// Aligned loads, after the first few elements.
#include <immintrin.h>

double kernel(int n, const double* x) {
  double sum = 0;
  int i = 0;
  for (; i < n && (uintptr_t)(x + i) % 32 != 0; i++) sum += x[i] * x[i];
  __m256d sums = _mm256_setzero_pd();
  for (; i + 4 <= n; i += 4)
    sums = _mm256_fmadd_pd(_mm256_load_pd(x + i), _mm256_load_pd(x + i), sums);
  for (; i < n; i++) sum += x[i] * x[i];
  return sqrt(sum + sums[0] + sums[1] + sums[2] + sums[3]);
}
