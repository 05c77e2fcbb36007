// Adds into a total that might be one of the terms.
// Variants: T=uint64_t
#include <stdint.h>

typedef uint32_t T;
enum { N = 4096 };
T storage[N + 1];
T *terms, *total;

void init(void) {
  for (int i = 0; i < N; i++) storage[i] = (T)(i * 19 % 211);
  terms = storage;
  total = storage + N;
}

void loop(void) {
  *total = 0;
  for (int i = 0; i < N; i++) *total += terms[i];
}
