// Averages through pointers that might overlap, which takes a check at run time.
// Variants: N=20000
enum { N = 1000 };
double storage[3 * N];
double *left, *right, *middle;
int count = N;

void init(void) {
  for (int i = 0; i < 2 * N; i++) storage[i] = i % 23;
  left = storage;
  right = left + N;
  middle = right + N;
}

void loop(void) {
  for (int i = 0; i < count; i++) middle[i] = (left[i] + right[i]) / 2;
}
