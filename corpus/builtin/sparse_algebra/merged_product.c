// The inner product of two sparse vectors, by merging their sorted indices.
enum { N = 600 };
int left_indices[N], right_indices[N];
double left[N], right[N], product;

void init(void) {
  for (int i = 0; i < N; i++) {
    left_indices[i] = 4 * i + i % 3;
    right_indices[i] = 5 * i + i * i % 5;
    left[i] = i % 7 + 0.5;
    right[i] = i % 11 + 0.25;
  }
}

void loop(void) {
  double sum = 0;
  for (int i = 0, j = 0; i < N && j < N;) {
    int a = left_indices[i];
    int b = right_indices[j];
    if (a == b) sum += left[i] * right[j];
    i += a <= b;
    j += b <= a;
  }
  product = sum;
}
