// Divides only where the divisor is not zero.
// Variants: T=int32_t, T=float
#include <stdint.h>

typedef double T;
enum { N = 800 };
T amounts[N], shares[N], ratios[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    amounts[i] = (T)(i * 29 % 997 + 100);
    shares[i] = (T)(i * i % 11);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    if (shares[i] != 0) ratios[i] = amounts[i] / shares[i];
  }
}
