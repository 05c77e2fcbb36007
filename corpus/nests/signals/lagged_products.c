// A signal's autocorrelation.
enum { SAMPLES = 1500, LAGS = 48 };
double x[SAMPLES], correlation[LAGS];

void init(void) {
  for (int i = 0; i < SAMPLES; i++) x[i] = 1 / (double)(i % 13 + 2);
}

void loop(void) {
  for (int lag = 0; lag < LAGS; lag++) {
    double sum = 0;
    for (int s = lag; s < SAMPLES; s++) sum += x[s] * x[s - lag];
    correlation[lag] = sum;
  }
}
