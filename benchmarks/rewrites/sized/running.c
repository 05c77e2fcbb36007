// Running totals from a starting value.
#include "drawn.h"

void kernel(int n, const int* in, int start, int* out) {
  int total = start;
  for (int i = 0; i < n; i++) {
    total += in[i];
    out[i] = total;
  }
}

int main(void) {
  int n = Size(1024);
  kernel(n, Ints(n), Whole(0), Ints(n));
  return 0;
}
