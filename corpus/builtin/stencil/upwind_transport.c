// Carries a density along a line: fluxes from the upwind side, then their balance.
// Variants: T=double
typedef float T;
enum { N = 1500 };
T density[N], wind[N], flux[N], carried[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    density[i] = 1 + (T)(i % 23) / 8;
    wind[i] = (T)(i * 7 % 41 - 20) / 64;
  }
}

void loop(void) {
  for (int i = 1; i < N; i++) {
    T left = density[i - 1];
    T right = density[i];
    flux[i] = wind[i] * (wind[i] > 0 ? left : right);
  }
  for (int i = 1; i < N - 1; i++) carried[i] = density[i] + flux[i] - flux[i + 1];
}
