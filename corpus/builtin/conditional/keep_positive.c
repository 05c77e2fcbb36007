// Packs the positive values together. Where each one goes depends on all before it.
enum { N = 2048 };
int values[N], kept[N], kept_count;

void init(void) {
  for (int i = 0; i < N; i++) values[i] = i * 47 % 83 - 35;
}

void loop(void) {
  int count = 0;
  for (int i = 0; i < N; i++) {
    if (values[i] > 0) kept[count++] = values[i];
  }
  kept_count = count;
}
