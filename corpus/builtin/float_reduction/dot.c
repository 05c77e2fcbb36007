// The inner product of two single-precision vectors.
// Variants: N=50000
enum { N = 2048 };
float x[N], y[N], product;

void init(void) {
  for (int i = 0; i < N; i++) {
    x[i] = 1 / (float)(i + 1);
    y[i] = (float)(i % 7) - 2.9f;
  }
}

void loop(void) {
  float sum = 0;
  for (int i = 0; i < N; i++) sum += x[i] * y[i];
  product = sum;
}
