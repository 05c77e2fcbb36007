// Lays one plane over another, with an opacity for each pixel.
// Variants: T=uint16_t, PIXELS=300000
#include <stdint.h>

typedef uint8_t T;
enum { PIXELS = 4096 };
T front[PIXELS], back[PIXELS], blended[PIXELS];
uint8_t opacity[PIXELS];

void init(void) {
  for (int i = 0; i < PIXELS; i++) {
    front[i] = (T)(i * 73);
    back[i] = (T)(i * 151 + 90);
    opacity[i] = (uint8_t)(i * 5);
  }
}

void loop(void) {
  for (int i = 0; i < PIXELS; i++) {
    blended[i] = (T)((front[i] * opacity[i] + back[i] * (255 - opacity[i]) + 127) / 255);
  }
}
