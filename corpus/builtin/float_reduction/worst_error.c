// The greatest absolute error of an estimate, which is the same in any order.
// Variants: N=60000
#include <math.h>

enum { N = 2048 };
float exact[N], estimate[N], worst;

void init(void) {
  for (int i = 0; i < N; i++) {
    exact[i] = (float)(i % 89) / 7;
    estimate[i] = exact[i] + (float)(i * 17 % 103 - 50) / 512;
  }
}

void loop(void) {
  float most = 0;
  for (int i = 0; i < N; i++) most = fmaxf(most, fabsf(estimate[i] - exact[i]));
  worst = most;
}
