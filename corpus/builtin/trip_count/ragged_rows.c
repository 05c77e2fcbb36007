// Scales rows whose short lengths are known only at run time.
// Variants: MAX_LENGTH=12
enum { ROWS = 48, MAX_LENGTH = 40 };
int lengths[ROWS];
float input[ROWS][MAX_LENGTH], output[ROWS][MAX_LENGTH];

void init(void) {
  for (int row = 0; row < ROWS; row++) {
    lengths[row] = 5 + row * 11 % (MAX_LENGTH - 5);
    for (int i = 0; i < MAX_LENGTH; i++) input[row][i] = (float)(row + i);
  }
}

void loop(void) {
  for (int row = 0; row < ROWS; row++) {
    for (int i = 0; i < lengths[row]; i++) output[row][i] = 1.5f * input[row][i];
  }
}
