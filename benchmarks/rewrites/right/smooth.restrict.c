// A helper for one row.
static void Row(int width, const double* restrict above, const double* restrict row,
                const double* restrict below, double* restrict out) {
  for (int x = 1; x < width - 1; x++) {
    const double around = row[x - 1] + row[x + 1] + above[x] + below[x];
    out[x] = 0.6 * row[x] + 0.1 * around;
  }
}

void kernel(int height, int width, const double* in, double* out) {
  for (int y = 1; y < height - 1; y++)
    Row(width, in + (y - 1) * width, in + y * width, in + (y + 1) * width, out + y * width);
}
