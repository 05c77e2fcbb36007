// Expands pixels of five, six and five bits to a byte for each of four channels.
#include <stdint.h>

enum { PIXELS = 2048 };
uint16_t packed[PIXELS];
uint8_t color[PIXELS][4];

void init(void) {
  for (int i = 0; i < PIXELS; i++) packed[i] = (uint16_t)(i * 40503);
}

void loop(void) {
  for (int i = 0; i < PIXELS; i++) {
    int red = packed[i] >> 11;
    int green = packed[i] >> 5 & 63;
    int blue = packed[i] & 31;
    color[i][0] = red << 3 | red >> 2;
    color[i][1] = green << 2 | green >> 4;
    color[i][2] = blue << 3 | blue >> 2;
    color[i][3] = 255;
  }
}
