// Writes through a pointer a little ahead of the one that it reads, so wide vectors fail the check.
// Variants: GAP=100, T=uint8_t GAP=64
#include <stdint.h>

typedef uint32_t T;
enum { N = 2048, GAP = 16 };
T storage[N + GAP];
T *source, *target;

void init(void) {
  for (int i = 0; i < N + GAP; i++) storage[i] = (T)(i * 41);
  source = storage;
  target = storage + GAP;
}

void loop(void) {
  const T* from = source;
  T* to = target;
  for (int i = 0; i < N; i++) to[i] = (T)(5 * from[i] + 3);
}
