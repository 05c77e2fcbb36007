// One step of the wave equation on a line, with differences of fourth order.
// Variants: T=float, N=100000
typedef double T;
enum { N = 1028 };
T past[N], present[N], future[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    past[i] = (T)(i % 37) / 8;
    present[i] = (T)((i + 1) % 37) / 8;
  }
}

void loop(void) {
  for (int i = 2; i < N - 2; i++) {
    T near = present[i - 1] + present[i + 1];
    T far = present[i - 2] + present[i + 2];
    future[i] = 2 * present[i] - past[i] + (16 * near - far - 30 * present[i]) * (T)0.02;
  }
}
