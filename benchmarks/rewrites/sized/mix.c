// Mixes two sounds, and saturates.
#include "drawn.h"

void kernel(int n, const int16_t* a, const int16_t* b, int16_t* out) {
  for (int i = 0; i < n; i++) {
    int sum = a[i] + b[i];
    if (sum > 32767) sum = 32767;
    if (sum < -32768) sum = -32768;
    out[i] = (int16_t)sum;
  }
}

int main(void) {
  int n = Size(2048);
  kernel(n, Shorts(n), Shorts(n), Shorts(n));
  return 0;
}
