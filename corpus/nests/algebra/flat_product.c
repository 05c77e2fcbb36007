// A product of matrices that are stored row by row, with sizes known only at run time.
enum { N = 128 };
float left[N * N], right[N * N], result[N * N];
int size = N - 1;

void init(void) {
  for (int i = 0; i < N * N; i++) left[i] = 1 / (float)(i % 13 + 2);
  for (int i = 0; i < N * N; i++) right[i] = 1 / (float)(i % 17 + 2);
}

static void multiply(int n, const float* a, const float* b, float* c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void loop(void) { multiply(size, left, right, result); }
