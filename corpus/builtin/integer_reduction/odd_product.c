// The wrapping product of odd numbers. Each multiplication waits for the one before.
// Variants: T=uint64_t
#include <stdint.h>

typedef uint32_t T;
enum { N = 4096 };
T factors[N], product;

void init(void) {
  for (int i = 0; i < N; i++) factors[i] = (T)i * 2654435761U >> 3;
}

void loop(void) {
  T running = 1;
  for (int i = 0; i < N; i++) running *= factors[i] | 1;
  product = running;
}
