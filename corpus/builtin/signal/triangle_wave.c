// Synthesizes a triangle wave that fades in, from a wrapping phase.
// Variants: T=float
#include <stdint.h>

typedef int16_t T;
enum { N = 2048 };
uint32_t pitch;
T wave[N];

void init(void) { pitch = 42852281; }

void loop(void) {
  uint32_t phase = 0;
  for (int i = 0; i < N; i++) {
    int32_t ramp = (int32_t)phase >> 16;
    int32_t height = (ramp < 0 ? -ramp : ramp) - 16384;
    wave[i] = (T)(height * i >> 11);
    phase += pitch;
  }
}
