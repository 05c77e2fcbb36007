// Each query's weighted sum of the values up to its own position.
enum { TOKENS = 128, WIDTH = 64 };
float weight[TOKENS][TOKENS], value[TOKENS][WIDTH], mixed[TOKENS][WIDTH];

void init(void) {
  for (int i = 0; i < TOKENS; i++)
    for (int j = 0; j < TOKENS; j++) weight[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < TOKENS; i++)
    for (int j = 0; j < WIDTH; j++) value[i][j] = 1 / (float)((7 * i + j) % 17 + 2);
}

void loop(void) {
  for (int q = 0; q < TOKENS; q++)
    for (int d = 0; d < WIDTH; d++) {
      float sum = 0;
      for (int t = 0; t <= q; t++) sum += weight[q][t] * value[t][d];
      mixed[q][d] = sum;
    }
}
