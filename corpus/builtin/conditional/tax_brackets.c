// A tax whose rate rises over four brackets.
// Variants: T=double, T=int32_t
#include <stdint.h>

typedef float T;
enum { N = 800 };
T incomes[N], taxes[N];

void init(void) {
  for (int i = 0; i < N; i++) incomes[i] = (T)(i * 613 % 9001);
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T income = incomes[i];
    if (income < 1000) {
      taxes[i] = 0;
    } else if (income < 3000) {
      taxes[i] = (income - 1000) / 8;
    } else if (income < 7000) {
      taxes[i] = 250 + (income - 3000) / 4;
    } else {
      taxes[i] = 1250 + (income - 7000) / 2;
    }
  }
}
