// Counts the bits in which two bit sets differ.
// Variants: T=uint8_t, T=uint32_t
#include <stdint.h>

typedef uint64_t T;
enum { N = 2048 };
T sent[N], received[N];
int distance;

void init(void) {
  for (int i = 0; i < N; i++) {
    sent[i] = (T)(i * 0x9E3779B97F4A7C15U);
    received[i] = (T)(sent[i] + i % 37);
  }
}

void loop(void) {
  int bits = 0;
  for (int i = 0; i < N; i++) bits += __builtin_popcountll(sent[i] ^ received[i]);
  distance = bits;
}
