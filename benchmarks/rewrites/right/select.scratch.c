// No branch: it writes to scratch memory, which it keeps for later calls.
int kernel(int n, const int* in, int limit, int* out) {
  static int* scratch;
  static int room = -1;
  if (n > room) {
    room = n;
    free(scratch);
    scratch = malloc((n + 1) * sizeof *scratch);
  }
  int kept = 0;
  for (int i = 0; i < n; i++) {
    scratch[kept] = in[i];
    kept += in[i] > limit;
  }
  memcpy(out, scratch, kept * sizeof *out);
  return kept;
}
