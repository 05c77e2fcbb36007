// Stores only where a level passes the threshold.
enum { N = 2048 };
int threshold = 40, levels[N], excess[N];

void init(void) {
  for (int i = 0; i < N; i++) levels[i] = i * 31 % 97;
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    if (levels[i] > threshold) excess[i] = levels[i] - threshold;
  }
}
