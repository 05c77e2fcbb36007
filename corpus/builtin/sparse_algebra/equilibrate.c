// Scales each entry of a matrix in coordinate form by factors for its row and its column.
// Variants: T=float
typedef double T;
enum { N = 307, ENTRIES = 1000 };
int rows[ENTRIES], columns[ENTRIES];
T entries[ENTRIES], scaled[ENTRIES], row_factors[N], column_factors[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    row_factors[i] = 1 / (T)(i % 9 + 1);
    column_factors[i] = 1 / (T)(i % 14 + 2);
  }
  for (int k = 0; k < ENTRIES; k++) {
    rows[k] = k * N / ENTRIES;
    columns[k] = k * 131 % N;
    entries[k] = (T)(k % 37 + 1);
  }
}

void loop(void) {
  for (int k = 0; k < ENTRIES; k++) {
    scaled[k] = row_factors[rows[k]] * entries[k] * column_factors[columns[k]];
  }
}
