// A rolling hash of bytes.
#include "drawn.h"

uint32_t kernel(int n, const uint8_t* bytes, uint32_t seed) {
  uint32_t hash = seed;
  for (int i = 0; i < n; i++) hash = (hash * 31 + bytes[i]) ^ (hash >> 27);
  return hash;
}

int main(void) {
  int n = Size(2048);
  Output(kernel(n, Bytes(n), Whole(0)));
  return 0;
}
