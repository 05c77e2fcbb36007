// Integrates a rational function over the unit interval, with no loads and costly terms.
// Variants: T=float
typedef double T;
enum { N = 2000 };
T shape = 3, area;

void init(void) { area = 0; }

void loop(void) {
  T sum = 0;
  for (int i = 0; i < N; i++) {
    T t = ((T)i + (T)0.5) / N;
    sum += (1 + t) / (shape + t * t) + t / (shape + t);
  }
  area = sum / N;
}
