// Finds the first account below its limit, and leaves the loop there.
// Variants: T=int8_t, T=int64_t
#include <stdint.h>

typedef int32_t T;
enum { N = 6000 };
T balances[N], limits[N];
int found;

void init(void) {
  for (int i = 0; i < N; i++) {
    balances[i] = (T)(i % 90);
    limits[i] = (T)(-(i % 30));
  }
  balances[N - N / 5] = -100;
}

void loop(void) {
  int i = 0;
  for (; i < N; i++) {
    if (balances[i] < limits[i]) break;
  }
  found = i;
}
