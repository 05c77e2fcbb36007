// The place of the first byte that has a value.
#include "drawn.h"

int kernel(int n, const uint8_t* bytes, int wanted) {
  for (int i = 0; i < n; i++)
    if (bytes[i] == wanted) return i;
  return -1;
}

int main(void) {
  int n = Size(2048);
  Output(kernel(n, Bytes(n), Whole(255)));
  return 0;
}
