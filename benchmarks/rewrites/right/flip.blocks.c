// Blocks of four by four, turned in registers.
#include <immintrin.h>

void kernel(int rows, int columns, const float* in, float* out) {
  const int whole_rows = rows & ~3, whole_columns = columns & ~3;
  for (int i = 0; i < whole_rows; i += 4)
    for (int j = 0; j < whole_columns; j += 4) {
      __m128 v[4];
      for (int r = 0; r < 4; r++) v[r] = _mm_loadu_ps(in + (i + r) * columns + j);
      _MM_TRANSPOSE4_PS(v[0], v[1], v[2], v[3]);
      for (int r = 0; r < 4; r++) _mm_storeu_ps(out + (j + r) * rows + i, v[r]);
    }
  for (int i = 0; i < rows; i++)
    for (int j = i < whole_rows ? whole_columns : 0; j < columns; j++)
      out[j * rows + i] = in[i * columns + j];
}
