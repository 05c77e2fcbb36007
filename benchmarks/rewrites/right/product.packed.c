// The second matrix is transposed first, into aligned memory.
void kernel(int n, int m, int p, double beta, const double* a, const double* b, double* c) {
  double* turned = aligned_alloc(64, ((size_t)m * p * sizeof(double) / 64 + 1) * 64);
  for (int k = 0; k < p; k++)
    for (int j = 0; j < m; j++) turned[j * p + k] = b[k * m + j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++) sum += a[i * p + k] * turned[j * p + k];
      c[i * m + j] = beta * c[i * m + j] + sum;
    }
  free(turned);
}
