// The place of the first largest value.
#include "drawn.h"

int kernel(int n, const float* x) {
  int best = 0;
  for (int i = 1; i < n; i++)
    if (x[i] > x[best]) best = i;
  return best;
}

int main(void) {
  int n = Size(1024);
  Output(kernel(n, Floats(n)));
  return 0;
}
