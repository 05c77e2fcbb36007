// Adds shifted copies within a vector.
#include <immintrin.h>

void kernel(int n, const int* in, int start, int* out) {
  __m128i carried = _mm_set1_epi32(start);
  int i = 0;
  for (; i + 4 <= n; i += 4) {
    __m128i v = _mm_loadu_si128((const __m128i*)(in + i));
    v = _mm_add_epi32(v, _mm_slli_si128(v, 4));
    v = _mm_add_epi32(_mm_add_epi32(v, _mm_slli_si128(v, 8)), carried);
    _mm_storeu_si128((__m128i*)(out + i), v);
    carried = _mm_shuffle_epi32(v, 0xff);
  }
  for (int total = _mm_cvtsi128_si32(carried); i < n; i++) out[i] = total += in[i];
}
