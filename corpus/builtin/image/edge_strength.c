// The strength of edges, from the differences along both diagonals.
// Variants: WIDTH=90
enum { HEIGHT = 32, WIDTH = 200 };
unsigned char image[HEIGHT + 1][WIDTH + 1], edges[HEIGHT][WIDTH];

void init(void) {
  for (int y = 0; y <= HEIGHT; y++) {
    for (int x = 0; x <= WIDTH; x++) image[y][x] = (unsigned char)(x * x + 9 * y * x);
  }
}

void loop(void) {
  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++) {
      int falling = image[y][x] - image[y + 1][x + 1];
      int rising = image[y + 1][x] - image[y][x + 1];
      int strength = (falling < 0 ? -falling : falling) + (rising < 0 ? -rising : rising);
      edges[y][x] = strength > 255 ? 255 : strength;
    }
  }
}
