// Scales each value and stores it at the place that its rank names.
// Variants: T=double, T=int16_t
#include <stdint.h>

typedef float T;
enum { N = 1000 };
int ranks[N];
T values[N], ordered[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    ranks[i] = (i * 773 + 5) % N;
    values[i] = (T)(i % 101);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) ordered[ranks[i]] = (T)(3 * values[i] + 1);
}
