// Counts values by bin. Two neighbors may hit the same bin.
#include <stdint.h>

enum { N = 2048, BINS = 64 };
uint16_t values[N];
uint32_t counts[BINS];

void init(void) {
  for (int i = 0; i < N; i++) values[i] = (uint16_t)(i * i % 1021);
}

void loop(void) {
  for (int i = 0; i < N; i++) counts[values[i] / 16]++;
}
