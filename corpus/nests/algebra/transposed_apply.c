// A transposed matrix times a vector, with size_t counters.
#include <stddef.h>
enum { ROWS = 200, COLUMNS = 300 };
double matrix[ROWS * COLUMNS], input[ROWS], output[COLUMNS];
size_t height = ROWS, width = COLUMNS;

void init(void) {
  for (int i = 0; i < ROWS * COLUMNS; i++) matrix[i] = 1 / (double)(i % 13 + 2);
  for (int i = 0; i < ROWS; i++) input[i] = 1 / (double)(i % 17 + 2);
}

static void apply(const double* m, const double* in, double* out, size_t rows, size_t columns) {
  for (size_t c = 0; c < columns; c++) {
    out[c] = 0;
    for (size_t r = 0; r < rows; r++) out[c] += m[r * columns + c] * in[r];
  }
}

void loop(void) { apply(matrix, input, output, height, width); }
