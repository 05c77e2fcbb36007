// The sum of absolute differences of narrow coordinates, in a wide total.
// Variants: T=int16_t, S=int64_t
#include <stdint.h>

typedef uint8_t T;
typedef int32_t S;
enum { N = 8192 };
T from[N], to[N];
S distance;

void init(void) {
  for (int i = 0; i < N; i++) {
    from[i] = (T)(i * 37 % 251);
    to[i] = (T)(i * 91 % 241);
  }
}

void loop(void) {
  S sum = 0;
  for (int i = 0; i < N; i++) {
    int difference = from[i] - to[i];
    sum += difference < 0 ? -difference : difference;
  }
  distance = sum;
}
