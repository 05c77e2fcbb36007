// A low-pass filter in fixed point that keeps every fourth sample.
// Variants: TAPS=200, T=int8_t
#include <stdint.h>

typedef int16_t T;
enum { N = 128, TAPS = 64 };
T input[4 * N + TAPS], taps[TAPS], output[N];

void init(void) {
  for (int i = 0; i < 4 * N + TAPS; i++) input[i] = (T)(i * 37 % 201 - 90);
  for (int k = 0; k < TAPS; k++) taps[k] = (T)(1 + (k < TAPS / 2 ? k : TAPS - 1 - k));
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    int32_t sum = 1 << 9;
    for (int k = 0; k < TAPS; k++) sum += taps[k] * input[4 * i + k];
    output[i] = (T)(sum >> 10);
  }
}
