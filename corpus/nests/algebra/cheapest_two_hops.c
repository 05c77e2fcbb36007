// The cheapest way between each two places over one other.
enum { N = 110 };
int cost[N][N], best[N][N];

void init(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) cost[i][j] = (int)((7 * i + j) * 13 % 251);
}

void loop(void) {
  for (int from = 0; from < N; from++)
    for (int to = 0; to < N; to++) {
      int least = cost[from][to];
      for (int via = 0; via < N; via++) {
        const int sum = cost[from][via] + cost[via][to];
        if (sum < least) least = sum;
      }
      best[from][to] = least;
    }
}
