// Adds unsigned numbers and stops at the greatest one instead of wrapping.
// Variants: T=uint16_t, T=uint64_t N=1024
#include <stdint.h>

typedef uint8_t T;
enum { N = 8192 };
T first[N], second[N], sums[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    first[i] = (T)(i * 0x9E3779B97F4A7C15U);
    second[i] = (T)(i * 0x3C6EF372FE94F82BU);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T sum = first[i] + second[i];
    sums[i] = sum < first[i] ? (T)-1 : sum;
  }
}
