// Rotates each row of a matrix against the next one.
// Variants: T=float
typedef double T;
enum { ROWS = 20, COLUMNS = 120 };
T cosine = (T)0.8, sine = (T)0.6, matrix[ROWS][COLUMNS];

void init(void) {
  for (int i = 0; i < ROWS; i++) {
    for (int j = 0; j < COLUMNS; j++) matrix[i][j] = (T)((5 * i + j) % 17 + 1);
  }
}

void loop(void) {
  for (int i = 0; i + 1 < ROWS; i++) {
    for (int j = 0; j < COLUMNS; j++) {
      T upper = matrix[i][j];
      T lower = matrix[i + 1][j];
      matrix[i][j] = cosine * upper + sine * lower;
      matrix[i + 1][j] = cosine * lower - sine * upper;
    }
  }
}
