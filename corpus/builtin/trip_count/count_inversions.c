// For each item, counts the smaller ones before it. The trip count grows from zero.
// Variants: N=24, T=int16_t N=300
#include <stdint.h>

typedef int32_t T;
enum { N = 100 };
T items[N], smaller[N];

void init(void) {
  for (int i = 0; i < N; i++) items[i] = (T)(i * 193 % 1009);
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T count = 0;
    for (int j = 0; j < i; j++) count = (T)(count + (items[j] < items[i]));
    smaller[i] = count;
  }
}
