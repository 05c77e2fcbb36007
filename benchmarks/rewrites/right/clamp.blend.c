// Blends, and counts the bits of a mask.
#include <immintrin.h>

int kernel(int n, float* x, float low, float high) {
  int changed = 0, i = 0;
  const __m256 lows = _mm256_set1_ps(low), highs = _mm256_set1_ps(high);
  for (; i + 8 <= n; i += 8) {
    const __m256 v = _mm256_loadu_ps(x + i);
    const __m256 below = _mm256_cmp_ps(v, lows, _CMP_LT_OQ),
                 above = _mm256_cmp_ps(v, highs, _CMP_GT_OQ);
    _mm256_storeu_ps(x + i, _mm256_blendv_ps(_mm256_blendv_ps(v, highs, above), lows, below));
    changed += __builtin_popcount(_mm256_movemask_ps(_mm256_or_ps(below, above)));
  }
  for (; i < n; i++) {
    changed += x[i] < low || x[i] > high;
    x[i] = x[i] < low ? low : x[i] > high ? high : x[i];
  }
  return changed;
}
