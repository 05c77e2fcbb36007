// The inner product of each pair of rows, below the diagonal.
enum { ROWS = 96, LENGTH = 160 };
float rows[ROWS][LENGTH], similarity[ROWS][ROWS];
int count = ROWS;

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < LENGTH; j++) rows[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
}

void loop(void) {
  for (int a = 0; a < count; a++)
    for (int b = 0; b < a; b++) {
      float dot = 0;
      for (int x = 0; x < LENGTH; x++) dot += rows[a][x] * rows[b][x];
      similarity[a][b] = dot;
    }
}
