// Splits counts of seconds into days, hours and minutes, each in a narrow type.
// Variants: T=uint64_t
#include <stdint.h>

typedef uint32_t T;
enum { N = 500 };
T seconds[N];
uint16_t days[N];
uint8_t hours[N], minutes[N];

void init(void) {
  for (int i = 0; i < N; i++) seconds[i] = (T)i * 1000003;
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    days[i] = (uint16_t)(seconds[i] / 86400);
    hours[i] = (uint8_t)(seconds[i] / 3600 % 24);
    minutes[i] = (uint8_t)(seconds[i] / 60 % 60);
  }
}
