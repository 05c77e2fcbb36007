// The last few go through a padded copy.
#include <immintrin.h>

static __m256i Mixed(const void* a, const void* b) {
  return _mm256_adds_epi16(_mm256_lddqu_si256(a), _mm256_lddqu_si256(b));
}

void kernel(int n, const int16_t* a, const int16_t* b, int16_t* out) {
  int i = 0;
  for (; i + 16 <= n; i += 16) _mm256_storeu_si256((__m256i*)(out + i), Mixed(a + i, b + i));
  if (i >= n) return;
  int16_t left[16] = {0}, right[16] = {0};
  const size_t bytes = (n - i) * sizeof *a;
  memcpy(left, a + i, bytes);
  memcpy(right, b + i, bytes);
  const __m256i last = Mixed(left, right);
  memcpy(out + i, &last, bytes);
}
