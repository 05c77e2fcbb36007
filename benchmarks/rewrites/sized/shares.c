// Turns scores into shares that add up to one.
#include "drawn.h"

void kernel(int n, float* x) {
  float most = -1e30f;
  for (int i = 0; i < n; i++) most = x[i] > most ? x[i] : most;
  float sum = 0;
  for (int i = 0; i < n; i++) {
    x[i] = expf(x[i] - most);
    sum += x[i];
  }
  for (int i = 0; i < n; i++) x[i] = x[i] / sum;
}

int main(void) {
  int n = Size(512);
  kernel(n, Floats(n));
  return 0;
}
