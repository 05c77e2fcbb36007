// A sparse Boolean matrix times bit sets: one step of many breadth-first searches at once.
// Variants: T=uint32_t
#include <stdint.h>

typedef uint64_t T;
enum { NODES = 200, DEGREE = 32 };
int degrees[NODES], neighbors[NODES][DEGREE];
T frontier[NODES], visited[NODES], next[NODES];

void init(void) {
  for (int node = 0; node < NODES; node++) {
    degrees[node] = 4 + node * 11 % (DEGREE - 3);
    frontier[node] = (T)1 << node % (8 * sizeof(T));
    visited[node] = frontier[node] | 0x1111;
    for (int k = 0; k < DEGREE; k++) neighbors[node][k] = (node * 3 + k * 37) % NODES;
  }
}

void loop(void) {
  for (int node = 0; node < NODES; node++) {
    T reached = 0;
    for (int k = 0; k < degrees[node]; k++) reached |= frontier[neighbors[node][k]];
    next[node] = reached & ~visited[node];
  }
}
