// Masks packets with a key. All have one short length, which is known only at run time.
// Variants: LENGTH=7, LENGTH=127
#include <stdint.h>

enum { PACKETS = 64, LENGTH = 45, CAPACITY = 128 };
int length;
uint8_t key[CAPACITY], plain[PACKETS][CAPACITY], masked[PACKETS][CAPACITY];

void init(void) {
  length = LENGTH;
  for (int i = 0; i < CAPACITY; i++) {
    key[i] = (uint8_t)(i * 167 + 13);
    for (int packet = 0; packet < PACKETS; packet++) plain[packet][i] = (uint8_t)(packet + 3 * i);
  }
}

void loop(void) {
  for (int packet = 0; packet < PACKETS; packet++) {
    for (int i = 0; i < length; i++) masked[packet][i] = plain[packet][i] ^ key[i];
  }
}
