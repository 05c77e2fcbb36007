// Multiplies complex numbers whose real and imaginary parts alternate in memory.
enum { N = 1024 };
float u[N], v[N], w[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    u[i] = (float)(i % 9) / 4;
    v[i] = (float)(i % 13) / 8 - 1;
  }
}

void loop(void) {
  for (int i = 0; i < N; i += 2) {
    w[i] = u[i] * v[i] - u[i + 1] * v[i + 1];
    w[i + 1] = u[i] * v[i + 1] + u[i + 1] * v[i];
  }
}
