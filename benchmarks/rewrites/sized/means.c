// The mean of each column.
#include "drawn.h"

void kernel(int rows, int columns, const double* table, double* means) {
  for (int j = 0; j < columns; j++) {
    double sum = 0;
    for (int i = 0; i < rows; i++) sum += table[i * columns + j];
    means[j] = sum / rows;
  }
}

int main(void) {
  int n = Size(64) + 1, m = Size(64);
  kernel(n, m, Doubles(n * m), Doubles(m));
  return 0;
}
