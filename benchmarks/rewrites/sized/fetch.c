// Gathers and weights values.
#include "drawn.h"

void kernel(int n, const int* index, const float* table, const float* weight, float* out) {
  for (int i = 0; i < n; i++) out[i] += table[index[i]] * weight[i];
}

int main(void) {
  int n = Size(1024), m = Size(256) + 1;
  kernel(n, Indices(n, m), Floats(m), Floats(n), Floats(n));
  return 0;
}
