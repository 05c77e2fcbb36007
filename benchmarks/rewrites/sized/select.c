// Keeps the values above a limit.
#include "drawn.h"

int kernel(int n, const int* in, int limit, int* out) {
  int kept = 0;
  for (int i = 0; i < n; i++)
    if (in[i] > limit) out[kept++] = in[i];
  return kept;
}

int main(void) {
  int n = Size(1024);
  Output(kernel(n, Ints(n), Whole(50), Ints(n)));
  return 0;
}
