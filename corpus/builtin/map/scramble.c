// Mixes the bits of each key by shifts and odd multipliers.
// Variants: T=uint64_t, T=uint8_t
#include <stdint.h>

typedef uint32_t T;
enum { N = 2048, HALF = 4 * sizeof(T) };
T keys[N], hashes[N];

void init(void) {
  for (int i = 0; i < N; i++) keys[i] = (T)(i * 7919 + 11);
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T h = keys[i];
    h = (h ^ (h >> HALF)) * (T)0xD1B54A32D192ED03U;
    h = (h ^ (h >> (HALF - 1))) * (T)0x8CB92BA72F3D8DD7U;
    hashes[i] = h ^ (h >> HALF);
  }
}
