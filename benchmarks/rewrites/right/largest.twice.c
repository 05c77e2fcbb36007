// Finds the value first, and then its place.
#include <immintrin.h>

int kernel(int n, const float* x) {
  if (n < 2) return 0;
  __m256 mosts = _mm256_set1_ps(x[0]);
  int i = 0;
  for (; i + 8 <= n; i += 8) mosts = _mm256_max_ps(_mm256_loadu_ps(x + i), mosts);
  float most = x[0];
  for (int lane = 0; lane < 8; lane++) most = mosts[lane] > most ? mosts[lane] : most;
  for (; i < n; i++) most = x[i] > most ? x[i] : most;
  for (i = 0; i < n; i++)
    if (x[i] == most) return i;
  return 0;
}
