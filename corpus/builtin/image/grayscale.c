// The brightness of packed red, green and blue bytes, in fixed point.
enum { PIXELS = 4096 };
unsigned char color[PIXELS][3], gray[PIXELS];

void init(void) {
  for (int i = 0; i < PIXELS; i++) {
    for (int channel = 0; channel < 3; channel++) color[i][channel] = i * (channel + 3) % 256;
  }
}

void loop(void) {
  for (int i = 0; i < PIXELS; i++) {
    gray[i] = (77 * color[i][0] + 150 * color[i][1] + 29 * color[i][2]) >> 8;
  }
}
