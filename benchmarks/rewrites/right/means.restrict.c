// Goes along the rows, and sums in the output.
void kernel(int rows, int columns, const double* restrict table, double* restrict means) {
  for (int j = 0; j < columns; j++) means[j] = 0;
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) means[j] += table[i * columns + j];
  for (int j = 0; j < columns; j++) means[j] /= rows;
}
