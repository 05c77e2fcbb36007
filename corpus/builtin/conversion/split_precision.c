// Splits each double into a float and a second float for what the first one loses.
enum { N = 1024 };
double values[N];
float high[N], low[N];

void init(void) {
  for (int i = 0; i < N; i++) values[i] = (i + 1) / 7.3;
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    float rounded = (float)values[i];
    high[i] = rounded;
    low[i] = (float)(values[i] - rounded);
  }
}
