// Plays the rounds of a knockout tournament. The trip count halves each round.
// Variants: T=int16_t
#include <stdint.h>

typedef float T;
enum { N = 4096 };
int players;
T bracket[2 * N];

void init(void) {
  players = N;
  for (int i = 0; i < N; i++) bracket[N + i] = (T)(i * 389 % 1013);
}

void loop(void) {
  for (int games = players / 2; games > 0; games /= 2) {
    for (int i = 0; i < games; i++) {
      T home = bracket[2 * games + i];
      T away = bracket[3 * games + i];
      bracket[games + i] = (T)(home > away ? home : away);
    }
  }
}
