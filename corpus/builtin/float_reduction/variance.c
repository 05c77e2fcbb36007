// The mean and the variance, in two passes.
enum { N = 1500 };
double samples[N], mean, variance;

void init(void) {
  for (int i = 0; i < N; i++) samples[i] = 10 + (i * 37 % 101) / 7.0;
}

void loop(void) {
  double sum = 0;
  for (int i = 0; i < N; i++) sum += samples[i];
  mean = sum / N;
  double squares = 0;
  for (int i = 0; i < N; i++) squares += (samples[i] - mean) * (samples[i] - mean);
  variance = squares / (N - 1);
}
