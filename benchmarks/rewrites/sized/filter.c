// A filter with a short list of taps.
#include "drawn.h"

void kernel(int n, int taps, const float* x, const float* h, float* y) {
  for (int i = 0; i + taps <= n; i++) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += h[t] * x[i + t];
    y[i] = sum;
  }
}

int main(void) {
  int n = Size(512), taps = Size(8);
  kernel(n, taps, Floats(n), Floats(taps), Floats(n));
  return 0;
}
