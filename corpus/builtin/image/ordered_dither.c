// Turns gray into black and white against a tile of thresholds.
// Variants: TILE=16
enum { HEIGHT = 32, WIDTH = 192, TILE = 4 };
unsigned char gray[HEIGHT][WIDTH], thresholds[TILE][TILE], dots[HEIGHT][WIDTH];

void init(void) {
  for (int i = 0; i < TILE * TILE; i++) thresholds[i / TILE][i % TILE] = i * 157 % 256;
  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++) gray[y][x] = x + 2 * y;
  }
}

void loop(void) {
  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++) {
      dots[y][x] = gray[y][x] > thresholds[y % TILE][x % TILE] ? 255 : 0;
    }
  }
}
