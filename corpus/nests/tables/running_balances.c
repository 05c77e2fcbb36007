// Each account's balance from day to day, with interest.
enum { DAYS = 250, ACCOUNTS = 120 };
double balance[DAYS][ACCOUNTS], rate[ACCOUNTS];

void init(void) {
  for (int i = 0; i < DAYS; i++)
    for (int j = 0; j < ACCOUNTS; j++) balance[i][j] = 1 / (double)((7 * i + j) % 13 + 2);
  for (int i = 0; i < ACCOUNTS; i++) rate[i] = 1 / (double)(i % 17 + 2);
}

void loop(void) {
  for (int a = 0; a < ACCOUNTS; a++)
    for (int d = 1; d < DAYS; d++) balance[d][a] += balance[d - 1][a] * (1 + rate[a] / 365);
}
