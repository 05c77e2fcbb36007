// The residual b - A x of a sparse matrix whose rows are padded to one length and stored by slot.
// Variants: T=double, I=uint16_t
#include <stdint.h>

typedef float T;
typedef int32_t I;
enum { N = 500, SLOTS = 6 };
I columns[SLOTS][N];
T entries[SLOTS][N], x[N], b[N], residual[N];

void init(void) {
  for (int row = 0; row < N; row++) {
    x[row] = (T)(row % 13 + 1) / 4;
    b[row] = (T)(row % 7);
    for (int slot = 0; slot < SLOTS; slot++) {
      columns[slot][row] = (I)((row * 7 + slot * 83) % N);
      entries[slot][row] = (T)((row + slot) % 5);
    }
  }
}

void loop(void) {
  for (int row = 0; row < N; row++) residual[row] = b[row] - entries[0][row] * x[columns[0][row]];
  for (int slot = 1; slot < SLOTS; slot++) {
    for (int row = 0; row < N; row++) residual[row] -= entries[slot][row] * x[columns[slot][row]];
  }
}
