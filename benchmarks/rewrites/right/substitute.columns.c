// Goes down the columns.
void kernel(int n, const double* restrict lower, double* restrict x) {
  for (int j = 0; j < n; j++) {
    const double known = x[j];
    for (int i = j + 1; i < n; i++) x[i] -= 0.01 * lower[i * n + j] * known;
  }
}
