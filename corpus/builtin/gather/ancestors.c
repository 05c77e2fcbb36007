// Follows three links up from each node of a tree.
// Variants: T=uint8_t N=256, T=int64_t
#include <stdint.h>

typedef int32_t T;
enum { N = 1000 };
T parents[N], ancestors[N];

void init(void) {
  for (int i = 1; i < N; i++) parents[i] = (T)(7919 % i);
}

void loop(void) {
  for (int i = 0; i < N; i++) ancestors[i] = parents[parents[parents[i]]];
}
