// Chooses without a branch.
void kernel(int n, double step, double* restrict height, double* restrict speed) {
  for (int i = 0; i < n; i++) {
    double v = speed[i], h = height[i];
    v -= 9.81 * step;
    h += v * step;
    const int bounces = (h < 0) & (v < 0);
    height[i] = bounces ? -h : h;
    speed[i] = bounces ? -0.8 * v : v;
  }
}
