// Compares 32 bytes at a time.
#include <immintrin.h>

int kernel(int n, const uint8_t* bytes, int wanted) {
  if (wanted < 0 || wanted > 255) return -1;
  int i = 0;
  for (; i + 32 <= n; i += 32) {
    const unsigned hits = _mm256_movemask_epi8(_mm256_cmpeq_epi8(
        _mm256_loadu_si256((const __m256i*)(bytes + i)), _mm256_set1_epi8((char)wanted)));
    if (hits != 0) return i + __builtin_ctz(hits);
  }
  for (; i < n; i++)
    if (bytes[i] == wanted) return i;
  return -1;
}
