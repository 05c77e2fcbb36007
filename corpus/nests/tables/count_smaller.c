// Each value's rank among the others in its column.
enum { ROWS = 60, COLUMNS = 96 };
int score[ROWS][COLUMNS], rank[ROWS][COLUMNS];

void init(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) score[i][j] = (int)((7 * i + j) * 13 % 251);
}

void loop(void) {
  for (int c = 0; c < COLUMNS; c++)
    for (int r = 0; r < ROWS; r++) {
      rank[r][c] = 0;
      for (int other = 0; other < ROWS; other++) rank[r][c] += score[other][c] < score[r][c];
    }
}
