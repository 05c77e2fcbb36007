// A matrix product that works on two rows and two terms at a time.
// Variants: T=double, T=int16_t
#include <stdint.h>

typedef float T;
enum { N = 16, COLUMNS = 72 };
T a[N][N], b[N][COLUMNS], c[N][COLUMNS];

void init(void) {
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < N; k++) a[i][k] = (T)((i + 3 * k) % 7 - 3);
    for (int j = 0; j < COLUMNS; j++) b[i][j] = (T)((2 * i + j) % 9 - 4);
  }
}

void loop(void) {
  for (int i = 0; i < N; i += 2) {
    for (int k = 0; k < N; k += 2) {
      for (int j = 0; j < COLUMNS; j++) {
        c[i][j] = (T)(c[i][j] + a[i][k] * b[k][j] + a[i][k + 1] * b[k + 1][j]);
        c[i + 1][j] = (T)(c[i + 1][j] + a[i + 1][k] * b[k][j] + a[i + 1][k + 1] * b[k + 1][j]);
      }
    }
  }
}
