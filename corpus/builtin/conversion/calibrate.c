// Turns the integer readings of a sensor into physical units.
// Variants: T=uint8_t R=double, T=uint32_t, T=int64_t R=double
#include <stdint.h>

typedef int16_t T;
typedef float R;
enum { N = 2048 };
T readings[N];
R slope = 0.125f, offset = -40, degrees[N];

void init(void) {
  for (int i = 0; i < N; i++) readings[i] = (T)(i * 53 % 251);
}

void loop(void) {
  for (int i = 0; i < N; i++) degrees[i] = (R)readings[i] * slope + offset;
}
