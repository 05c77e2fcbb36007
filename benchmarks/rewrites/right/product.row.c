// One row of sums at a time, on the heap.
void kernel(int n, int m, int p, double beta, const double* a, const double* b, double* c) {
  double* restrict sums = malloc(m * sizeof *sums);
  for (int i = 0; i < n; i++) {
    memset(sums, 0, m * sizeof *sums);
    for (int k = 0; k < p; k++)
      for (int j = 0; j < m; j++) sums[j] += a[i * p + k] * b[k * m + j];
    for (int j = 0; j < m; j++) c[i * m + j] = beta * c[i * m + j] + sums[j];
  }
  free(sums);
}
