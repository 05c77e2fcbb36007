// Reads two fields of each record and skips the rest.
// Variants: FIELDS=2, FIELDS=16, T=int16_t
#include <stdint.h>

typedef int32_t T;
enum { N = 1000, FIELDS = 5 };
T records[N][FIELDS], margins[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    for (int field = 0; field < FIELDS; field++) records[i][field] = (T)(i * (field + 2) % 503);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) margins[i] = (T)(records[i][FIELDS - 1] - records[i][0]);
}
