// Scales a vector by its root mean square.
#include "drawn.h"

void kernel(int n, const float* x, const float* gain, float* out) {
  float squares = 0;
  for (int i = 0; i < n; i++) squares += x[i] * x[i];
  const float scale = 1.0f / sqrtf(squares / (float)n + 1e-5f);
  for (int i = 0; i < n; i++) out[i] = gain[i] * (scale * x[i]);
}

int main(void) {
  int n = Size(768);
  kernel(n, Floats(n), Floats(n), Floats(n));
  return 0;
}
