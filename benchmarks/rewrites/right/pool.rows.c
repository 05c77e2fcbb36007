// Two rows of pairs, in memory from _mm_malloc.
#include <immintrin.h>

void kernel(int height, int width, const float* in, float* out) {
  const int half = width / 2;
  float* pairs = _mm_malloc((2 * half + 1) * sizeof *pairs, 32);
  for (int y = 0; y < height / 2; y++) {
    for (int r = 0; r < 2; r++) {
      const float* row = in + (2 * y + r) * width;
      for (int x = 0; x < half; x++)
        pairs[r * half + x] = row[2 * x] > row[2 * x + 1] ? row[2 * x] : row[2 * x + 1];
    }
    for (int x = 0; x < half; x++)
      out[y * half + x] = pairs[x] > pairs[half + x] ? pairs[x] : pairs[half + x];
  }
  _mm_free(pairs);
}
