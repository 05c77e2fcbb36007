// Plain loads for a stride of one, and gathers otherwise.
#include <immintrin.h>

void kernel(int n, float a, const float* x, int step, float b, float* y) {
  int i = 0;
  const __m256i lanes =
      _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(step));
  for (; i + 8 <= n; i += 8) {
    const __m256 v =
        step == 1 ? _mm256_loadu_ps(x + i) : _mm256_i32gather_ps(x + i * step, lanes, 4);
    _mm256_storeu_ps(y + i,
                     _mm256_fmadd_ps(_mm256_set1_ps(a), v,
                                     _mm256_mul_ps(_mm256_set1_ps(b), _mm256_loadu_ps(y + i))));
  }
  for (; i < n; i++) y[i] = a * x[i * step] + b * y[i];
}
