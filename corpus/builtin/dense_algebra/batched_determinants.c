// The determinants of many matrices of three rows, stored entry by entry.
// Variants: T=int64_t
#include <stdint.h>

typedef float T;
enum { N = 600 };
T m[3][3][N], determinants[N];

void init(void) {
  for (int entry = 0; entry < 9; entry++) {
    for (int i = 0; i < N; i++) m[entry / 3][entry % 3][i] = (T)((i + entry * entry) % 19 - 9);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T first = m[1][1][i] * m[2][2][i] - m[1][2][i] * m[2][1][i];
    T second = m[1][2][i] * m[2][0][i] - m[1][0][i] * m[2][2][i];
    T third = m[1][0][i] * m[2][1][i] - m[1][1][i] * m[2][0][i];
    determinants[i] = m[0][0][i] * first + m[0][1][i] * second + m[0][2][i] * third;
  }
}
