// Narrows integers to signed bytes, and clamps those that do not fit.
// Variants: T=int16_t, T=int64_t
#include <stdint.h>

typedef int32_t T;
enum { N = 6000 };
T wide[N];
int8_t narrow[N];

void init(void) {
  for (int i = 0; i < N; i++) wide[i] = (T)(i * 71 % 601 - 300);
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T value = wide[i];
    if (value < INT8_MIN) value = INT8_MIN;
    if (value > INT8_MAX) value = INT8_MAX;
    narrow[i] = (int8_t)value;
  }
}
