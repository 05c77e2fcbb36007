// Moves bodies on, and lets them bounce off the floor.
#include "drawn.h"

void kernel(int n, double step, double* height, double* speed) {
  for (int i = 0; i < n; i++) {
    speed[i] -= 9.81 * step;
    height[i] += speed[i] * step;
    if (height[i] < 0 && speed[i] < 0) {
      height[i] = -height[i];
      speed[i] = -0.8 * speed[i];
    }
  }
}

int main(void) {
  int n = Size(1024);
  kernel(n, Real(0.01), Doubles(n), Doubles(n));
  return 0;
}
