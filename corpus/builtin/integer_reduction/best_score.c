// The place of the first greatest score.
// Variants: T=int64_t
#include <stdint.h>

typedef int32_t T;
enum { N = 2048 };
T scores[N];
int winner;

void init(void) {
  for (int i = 0; i < N; i++) scores[i] = i * 7717 % 10007;
}

void loop(void) {
  T best = -1;
  int place = 0;
  for (int i = 0; i < N; i++) {
    if (scores[i] > best) {
      best = scores[i];
      place = i;
    }
  }
  winner = place;
}
