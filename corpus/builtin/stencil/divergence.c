// The divergence of a flow in a box, from the fluxes through the faces of each cell.
// Variants: T=double, WIDTH=100
typedef float T;
enum { N = 10, WIDTH = 28 };
T east[N][N][WIDTH + 1], north[N][N + 1][WIDTH], up[N + 1][N][WIDTH], outflow[N][N][WIDTH];

void init(void) {
  for (int z = 0; z < N; z++) {
    for (int y = 0; y < N; y++) {
      for (int x = 0; x < WIDTH; x++) {
        east[z][y][x] = (T)((x * y + z) % 13);
        north[z][y][x] = (T)((y * z + x) % 11);
        up[z][y][x] = (T)((z * x + y) % 7);
      }
    }
  }
}

void loop(void) {
  for (int z = 0; z < N; z++) {
    for (int y = 0; y < N; y++) {
      for (int x = 0; x < WIDTH; x++) {
        T level = east[z][y][x + 1] - east[z][y][x] + north[z][y + 1][x] - north[z][y][x];
        outflow[z][y][x] = level + up[z + 1][y][x] - up[z][y][x];
      }
    }
  }
}
