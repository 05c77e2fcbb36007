// Horner's rule at many points.
enum { POINTS = 1200, DEGREE = 30 };
double x[POINTS], coefficient[DEGREE + 1], y[POINTS];
int degree = DEGREE;

void init(void) {
  for (int i = 0; i < POINTS; i++) x[i] = 1 / (double)(i % 13 + 2);
  for (int i = 0; i < DEGREE + 1; i++) coefficient[i] = 1 / (double)(i % 17 + 2);
}

void loop(void) {
  for (int p = 0; p < POINTS; p++) {
    y[p] = 0;
    for (int d = degree; d >= 0; d--) y[p] = y[p] * x[p] + coefficient[d];
  }
}
