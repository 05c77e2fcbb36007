// A product of 8-bit matrices with 32-bit sums.
#include <stdint.h>
enum { N = 128 };
uint8_t a[N][N], b[N][N];
int32_t c[N][N];
unsigned n = N;

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = (uint8_t)((7 * i + j) * 13 % 251);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) b[i][j] = (uint8_t)((7 * i + j) * 17 % 251);
}

void loop(void) {
  for (unsigned i = 0; i < n; i++)
    for (unsigned j = 0; j < n; j++) {
      int32_t sum = 0;
      for (unsigned k = 0; k < n; k++) sum += (a[i][k] - 128) * (b[k][j] - 128);
      c[i][j] = sum;
    }
}
