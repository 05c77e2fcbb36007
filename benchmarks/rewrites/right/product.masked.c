// Four columns at a time, with a mask for the last ones.
#include <immintrin.h>

static __m256i FirstLanes(int count) {
  return _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3));
}

void kernel(int n, int m, int p, double beta, const double* a, const double* b, double* c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j += 4) {
      const __m256i mask = FirstLanes(m - j);
      __m256d sum = _mm256_setzero_pd();
      for (int k = 0; k < p; k++)
        sum = _mm256_fmadd_pd(_mm256_set1_pd(a[i * p + k]), _mm256_maskload_pd(b + k * m + j, mask),
                              sum);
      _mm256_maskstore_pd(
          c + i * m + j, mask,
          _mm256_fmadd_pd(_mm256_set1_pd(beta), _mm256_maskload_pd(c + i * m + j, mask), sum));
    }
}
