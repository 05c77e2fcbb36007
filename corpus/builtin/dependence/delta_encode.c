// Codes each value's step from the one before, with the sign in the lowest bit.
// Variants: T=int8_t, T=int64_t
#include <stdint.h>

typedef int32_t T;
enum { N = 4096 };
T values[N], codes[N];

void init(void) {
  for (int i = 0; i < N; i++) values[i] = (T)(i * 23 % 59);
}

void loop(void) {
  T previous = 0;
  for (int i = 0; i < N; i++) {
    T step = (T)(values[i] - previous);
    codes[i] = (T)(step < 0 ? -2 * step - 1 : 2 * step);
    previous = values[i];
  }
}
