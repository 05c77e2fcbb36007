// Two passes over each row, of which the second reads the first.
enum { HEIGHT = 80, WIDTH = 300 };
float density[HEIGHT][WIDTH], speed[HEIGHT][WIDTH], flux[HEIGHT][WIDTH];

void init(void) {
  for (int i = 0; i < HEIGHT; i++)
    for (int j = 0; j < WIDTH; j++) density[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < HEIGHT; i++)
    for (int j = 0; j < WIDTH; j++) speed[i][j] = 1 / (float)((7 * i + j) % 17 + 2);
}

void loop(void) {
  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++) flux[y][x] = density[y][x] * speed[y][x];
    for (int x = 1; x < WIDTH; x++) density[y][x] -= 0.1f * (flux[y][x] - flux[y][x - 1]);
  }
}
