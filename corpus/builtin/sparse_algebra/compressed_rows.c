// A sparse matrix in compressed rows times a vector.
// Variants: T=float, T=int32_t, T=int32_t LONGEST=8
#include <stdint.h>

typedef double T;
enum { ROWS = 128, COLUMNS = 1009, LONGEST = 60 };
int starts[ROWS + 1], columns[ROWS * LONGEST];
T entries[ROWS * LONGEST], x[COLUMNS], y[ROWS];

void init(void) {
  for (int row = 0; row < ROWS; row++) starts[row + 1] = starts[row] + 1 + row * 13 % LONGEST;
  for (int k = 0; k < starts[ROWS]; k++) {
    columns[k] = k * 97 % COLUMNS;
    entries[k] = (T)(k % 9 + 1);
  }
  for (int i = 0; i < COLUMNS; i++) x[i] = (T)(i % 23 + 1);
}

void loop(void) {
  for (int row = 0; row < ROWS; row++) {
    T sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += entries[k] * x[columns[k]];
    y[row] = sum;
  }
}
