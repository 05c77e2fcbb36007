// Splits records of three fields into three arrays.
// Variants: T=double
#include <stdint.h>

typedef float T;
enum { N = 500 };
T records[N][3], first[N], second[N], third[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    for (int field = 0; field < 3; field++) records[i][field] = (T)((i * 5 + field * 67) % 199);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    first[i] = records[i][0];
    second[i] = records[i][1];
    third[i] = records[i][2];
  }
}
