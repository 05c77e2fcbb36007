// Counts the ways to pay each amount. Each coin's value is the distance of a dependence.
// Variants: T=uint64_t
#include <stdint.h>

typedef uint32_t T;
enum { N = 1000, COINS = 6 };
int coins[COINS];
T ways[N];

void init(void) {
  for (int i = 0; i < COINS; i++) coins[i] = 3 + 7 * i * i;
}

void loop(void) {
  for (int amount = 0; amount < N; amount++) ways[amount] = amount % 2 == 0;
  for (int i = 0; i < COINS; i++) {
    int coin = coins[i];
    for (int amount = coin; amount < N; amount++) ways[amount] += ways[amount - coin];
  }
}
