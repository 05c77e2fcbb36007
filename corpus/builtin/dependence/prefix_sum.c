// Running totals. Each needs the one before, so no width applies.
enum { N = 1024 };
int counts[N], totals[N];

void init(void) {
  for (int i = 0; i < N; i++) counts[i] = i % 19;
}

void loop(void) {
  for (int i = 1; i < N; i++) totals[i] = totals[i - 1] + counts[i];
}
