// Walks the bits of a mask.
#include <immintrin.h>

int kernel(int n, const int* in, int limit, int* out) {
  int kept = 0, i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256i above =
        _mm256_cmpgt_epi32(_mm256_loadu_si256((const __m256i*)(in + i)), _mm256_set1_epi32(limit));
    for (unsigned bits = _mm256_movemask_ps(_mm256_castsi256_ps(above)); bits != 0;
         bits &= bits - 1)
      out[kept++] = in[i + __builtin_ctz(bits)];
  }
  for (; i < n; i++)
    if (in[i] > limit) out[kept++] = in[i];
  return kept;
}
