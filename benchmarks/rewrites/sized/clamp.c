// Limits values to a range, and counts those that were outside it.
#include "drawn.h"

int kernel(int n, float* x, float low, float high) {
  int changed = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] < low) {
      x[i] = low;
      changed += 1;
    } else if (x[i] > high) {
      x[i] = high;
      changed += 1;
    }
  }
  return changed;
}

int main(void) {
  int n = Size(1024);
  Output(kernel(n, Floats(n), (float)Real(0), (float)Real(3)));
  return 0;
}
