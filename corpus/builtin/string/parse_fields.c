// Reads fields of four decimal digits as numbers.
// Variants: T=uint64_t
#include <stdint.h>

typedef uint16_t T;
enum { N = 500 };
char fields[N][4];
T numbers[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    for (int place = 0; place < 4; place++) fields[i][place] = (char)('0' + i / (place + 1) % 10);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    int hundreds = 10 * (fields[i][0] - '0') + (fields[i][1] - '0');
    int units = 10 * (fields[i][2] - '0') + (fields[i][3] - '0');
    numbers[i] = 100 * hundreds + units;
  }
}
