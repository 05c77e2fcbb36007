// A blur down each column of an image.
enum { HEIGHT = 120, WIDTH = 200, RADIUS = 4 };
float in[HEIGHT][WIDTH], weight[2 * RADIUS + 1], out[HEIGHT][WIDTH];
int radius = RADIUS;

void init(void) {
  for (int i = 0; i < HEIGHT; i++)
    for (int j = 0; j < WIDTH; j++) in[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < 2 * RADIUS + 1; i++) weight[i] = 1 / (float)(i % 17 + 2);
}

void loop(void) {
  for (int x = 0; x < WIDTH; x++)
    for (int y = radius; y < HEIGHT - radius; y++) {
      float sum = 0;
      for (int d = -radius; d <= radius; d++) sum += weight[d + radius] * in[y + d][x];
      out[y][x] = sum;
    }
}
