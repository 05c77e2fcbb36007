// Reflects the columns of a matrix in a plane: projects them on its normal, then subtracts.
// Variants: T=float
typedef double T;
enum { ROWS = 16, COLUMNS = 700 };
T matrix[ROWS][COLUMNS], normal[ROWS], projections[COLUMNS], reflected[ROWS][COLUMNS];

void init(void) {
  for (int i = 0; i < ROWS; i++) {
    normal[i] = i % 3 == 0 ? (T)-0.25 : (T)0.25;
    for (int j = 0; j < COLUMNS; j++) matrix[i][j] = (T)((i * j + i) % 23 + 1);
  }
}

void loop(void) {
  for (int j = 0; j < COLUMNS; j++) projections[j] = normal[0] * matrix[0][j];
  for (int i = 1; i < ROWS; i++) {
    for (int j = 0; j < COLUMNS; j++) projections[j] += normal[i] * matrix[i][j];
  }
  for (int i = 0; i < ROWS; i++) {
    for (int j = 0; j < COLUMNS; j++) {
      reflected[i][j] = matrix[i][j] - 2 * normal[i] * projections[j];
    }
  }
}
