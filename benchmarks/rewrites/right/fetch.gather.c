// Gathers, and prefetches.
#include <immintrin.h>

void kernel(int n, const int* index, const float* table, const float* weight, float* out) {
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    _mm_prefetch((const char*)(index + i + 64), _MM_HINT_T0);
    const __m256 values =
        _mm256_i32gather_ps(table, _mm256_loadu_si256((const __m256i*)(index + i)), 4);
    _mm256_storeu_ps(
        out + i, _mm256_fmadd_ps(values, _mm256_loadu_ps(weight + i), _mm256_loadu_ps(out + i)));
  }
  for (; i < n; i++) out[i] += table[index[i]] * weight[i];
}
