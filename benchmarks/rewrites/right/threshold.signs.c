// Works on the sign bit.
#include <immintrin.h>

void kernel(int n, const double* x, double amount, double* out) {
  const __m256d sign = _mm256_set1_pd(-0.0), zero = _mm256_setzero_pd();
  int i = 0;
  for (; i + 4 <= n; i += 4) {
    const __m256d v = _mm256_loadu_pd(x + i);
    const __m256d size = _mm256_sub_pd(_mm256_andnot_pd(sign, v), _mm256_set1_pd(amount));
    const __m256d signed_size =
        _mm256_xor_pd(size, _mm256_and_pd(sign, _mm256_cmp_pd(v, zero, _CMP_LT_OQ)));
    _mm256_storeu_pd(out + i, _mm256_and_pd(signed_size, _mm256_cmp_pd(size, zero, _CMP_GT_OQ)));
  }
  for (; i < n; i++) {
    const double size = fabs(x[i]) - amount;
    out[i] = size > 0 ? (x[i] < 0 ? -size : size) : 0;
  }
}
