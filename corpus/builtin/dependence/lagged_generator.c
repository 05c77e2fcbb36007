// Extends a sequence from the terms at two distances behind. The nearer one bounds the width.
// Variants: NEAR=5, T=uint8_t NEAR=32, T=uint64_t NEAR=4
#include <stdint.h>

typedef uint32_t T;
enum { N = 6000, NEAR = 16, FAR = 64 };
T terms[N];

void init(void) {
  for (int i = 0; i < FAR; i++) terms[i] = (T)(i * 2654435761U >> 7);
}

void loop(void) {
  for (int i = FAR; i < N; i++) terms[i] = (T)((terms[i - NEAR] ^ 0x5B) + terms[i - FAR]);
}
