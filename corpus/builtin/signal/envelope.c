// Follows the level of a signal, rising fast and falling slowly.
#include <math.h>

enum { N = 1024 };
float samples[N], levels[N];

void init(void) {
  for (int i = 0; i < N; i++) samples[i] = (float)(i * 19 % 67 - 33) / 32;
}

void loop(void) {
  float level = 0;
  for (int i = 0; i < N; i++) {
    float gap = fabsf(samples[i]) - level;
    level += (gap > 0 ? 0.5f : 0.02f) * gap;
    levels[i] = level;
  }
}
