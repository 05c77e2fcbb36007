// A polynomial of degree five at each point, by Horner's rule.
enum { N = 1024 };
double x[N], y[N];

void init(void) {
  for (int i = 0; i < N; i++) x[i] = (double)i / N - 0.5;
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    double t = x[i];
    y[i] = 1 + t * (1 + t * (0.5 + t * (1.0 / 6 + t * (1.0 / 24 + t / 120))));
  }
}
