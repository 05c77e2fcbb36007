// Orders pairs of rows element by element, with a new overlap check for each pair of pointers.
// Variants: T=int16_t, LENGTH=20
#include <stdint.h>

typedef int32_t T;
enum { PAIRS = 16, LENGTH = 150 };
T storage[2 * PAIRS][LENGTH];
T* rows[2 * PAIRS];

void init(void) {
  for (int row = 0; row < 2 * PAIRS; row++) {
    rows[row] = storage[row * 7 % (2 * PAIRS)];
    for (int i = 0; i < LENGTH; i++) storage[row][i] = (T)((row + 3) * (i + 5) % 127);
  }
}

void loop(void) {
  for (int pair = 0; pair < PAIRS; pair++) {
    T* low = rows[pair];
    T* high = rows[PAIRS + pair];
    for (int i = 0; i < LENGTH; i++) {
      T a = low[i];
      T b = high[i];
      low[i] = (T)(a < b ? a : b);
      high[i] = (T)(a < b ? b : a);
    }
  }
}
