// Moves each cohort one place down and adds newcomers. Reads run ahead of writes, which is safe.
// Variants: T=double
typedef float T;
enum { N = 2048 };
T cohorts[N + 1], survival[N], newcomers[N];

void init(void) {
  for (int i = 0; i <= N; i++) cohorts[i] = (T)(50 + i % 21);
  for (int i = 0; i < N; i++) {
    survival[i] = (T)(80 + i % 17) / 100;
    newcomers[i] = (T)(1 + i % 4);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) cohorts[i] = cohorts[i + 1] * survival[i] + newcomers[i];
}
