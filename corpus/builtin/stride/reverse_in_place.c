// Reverses an array by swapping from both ends.
// Variants: T=uint8_t, T=int64_t
#include <stdint.h>

typedef int32_t T;
enum { N = 8192 };
T items[N];

void init(void) {
  for (int i = 0; i < N; i++) items[i] = (T)(i % 251);
}

void loop(void) {
  for (int i = 0; i < N / 2; i++) {
    T front = items[i];
    items[i] = items[N - 1 - i];
    items[N - 1 - i] = front;
  }
}
