// Recomputes the few entries that are flagged, so most vector lanes would be idle.
// Variants: PERIOD=2
#include <stdint.h>

enum { N = 4096, PERIOD = 97 };
uint8_t stale[N];
double loads[N], delays[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    stale[i] = i % PERIOD == 0;
    loads[i] = (i % 90 + 1) / 100.0;
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    if (stale[i]) delays[i] = loads[i] / (1 - loads[i]) + 1 / (2 + loads[i]);
  }
}
