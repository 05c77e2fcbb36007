// The sum of squares of 32-bit integers, modulo 2^32.
enum { N = 4096 };
unsigned values[N], total;

void init(void) {
  for (int i = 0; i < N; i++) values[i] = (unsigned)i * 40503U % 1000;
}

void loop(void) {
  unsigned sum = 0;
  for (int i = 0; i < N; i++) sum += values[i] * values[i];
  total = sum;
}
