// Counts each byte value first.
void kernel(int n, const uint8_t* bytes, int* bins) {
  int* counts = calloc(256, sizeof *counts);
  for (int i = 0; i < n; i++) counts[bytes[i]]++;
  memset(bins, 0, 16 * sizeof *bins);
  for (int value = 0; value < 256; value++) bins[value / 16] += counts[value];
  free(counts);
}
