// Counts bytes into bins of equal width.
#include "drawn.h"

void kernel(int n, const uint8_t* bytes, int* bins) {
  for (int b = 0; b < 16; b++) bins[b] = 0;
  for (int i = 0; i < n; i++) bins[bytes[i] >> 4] += 1;
}

int main(void) {
  int n = Size(4096);
  kernel(n, Bytes(n), Ints(16));
  return 0;
}
