// Eight partial sums for each row.
#include <immintrin.h>

static float Total(__m256 v) {
  __m128 half = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
  half = _mm_hadd_ps(half, half);
  return _mm_cvtss_f32(_mm_hadd_ps(half, half));
}

void kernel(int rows, int columns, const float* w, const float* x, const float* bias, float* y) {
  for (int i = 0; i < rows; i++, w += columns) {
    __m256 sums = _mm256_setzero_ps();
    int j = 0;
    for (; j + 8 <= columns; j += 8)
      sums = _mm256_fmadd_ps(_mm256_loadu_ps(w + j), _mm256_loadu_ps(x + j), sums);
    float sum = Total(sums);
    for (; j < columns; j++) sum += w[j] * x[j];
    y[i] = sum + bias[i];
  }
}
