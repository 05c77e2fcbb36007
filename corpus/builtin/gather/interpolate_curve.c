// Evaluates a tabulated curve on the line between the two nearest knots.
// Variants: T=double, KNOTS=200000
typedef float T;
enum { N = 1000, KNOTS = 129 };
T curve[KNOTS], positions[N], heights[N];

void init(void) {
  for (int i = 0; i < KNOTS; i++) curve[i] = (T)(i * 7 % 45) / 4;
  for (int i = 0; i < N; i++) positions[i] = (T)(i * 7919 % (KNOTS - 1)) + (T)(i % 8) / 8;
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    int knot = (int)positions[i];
    T fraction = positions[i] - (T)knot;
    heights[i] = curve[knot] + fraction * (curve[knot + 1] - curve[knot]);
  }
}
