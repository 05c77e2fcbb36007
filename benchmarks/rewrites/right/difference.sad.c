// Uses the instruction that is made for it.
#include <immintrin.h>

int kernel(int height, int width, int stride, const uint8_t* a, const uint8_t* b) {
  __m128i sums = _mm_setzero_si128();
  int sum = 0;
  for (int y = 0; y < height; y++, a += stride, b += stride) {
    int x = 0;
    for (; x + 16 <= width; x += 16)
      sums = _mm_add_epi64(sums, _mm_sad_epu8(_mm_loadu_si128((const __m128i*)(a + x)),
                                              _mm_loadu_si128((const __m128i*)(b + x))));
    for (; x < width; x++) sum += abs(a[x] - b[x]);
  }
  return sum + (int)(sums[0] + sums[1]);
}
