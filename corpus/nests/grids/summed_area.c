// A table of the sums over all rectangles that start in the corner.
enum { HEIGHT = 150, WIDTH = 220 };
float area[HEIGHT][WIDTH];

void init(void) {
  for (int i = 0; i < HEIGHT; i++)
    for (int j = 0; j < WIDTH; j++) area[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
}

void loop(void) {
  for (int y = 1; y < HEIGHT; y++)
    for (int x = 1; x < WIDTH; x++)
      area[y][x] += area[y - 1][x] + area[y][x - 1] - area[y - 1][x - 1];
}
