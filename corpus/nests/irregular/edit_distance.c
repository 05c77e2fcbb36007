// The table for the edit distance of two texts.
#include <stdint.h>
enum { N = 200 };
uint8_t first[N], second[N];
int distance[N + 1][N + 1];

void init(void) {
  for (int i = 0; i < N; i++) first[i] = (uint8_t)(i * 13 % 251);
  for (int i = 0; i < N; i++) second[i] = (uint8_t)(i * 17 % 251);
  for (int i = 0; i < N + 1; i++)
    for (int j = 0; j < N + 1; j++) distance[i][j] = (int)((7 * i + j) * 19 % 251);
}

static int least(int a, int b) { return a < b ? a : b; }

void loop(void) {
  for (int i = 1; i <= N; i++)
    for (int j = 1; j <= N; j++)
      distance[i][j] = least(least(distance[i - 1][j], distance[i][j - 1]) + 1,
                             distance[i - 1][j - 1] + (first[i - 1] != second[j - 1]));
}
