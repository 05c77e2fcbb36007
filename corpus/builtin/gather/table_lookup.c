// Weights each value by an entry of a table.
enum { N = 2048, ENTRIES = 256 };
int keys[N];
float table[ENTRIES], values[N], weighted[N];

void init(void) {
  for (int i = 0; i < ENTRIES; i++) table[i] = (float)i / ENTRIES;
  for (int i = 0; i < N; i++) {
    keys[i] = i * 89 % ENTRIES;
    values[i] = (float)(i % 11);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) weighted[i] = values[i] * table[keys[i]];
}
