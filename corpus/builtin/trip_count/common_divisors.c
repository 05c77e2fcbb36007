// Greatest common divisors by Euclid's rule, whose number of steps depends on the data.
enum { N = 200 };
unsigned first[N], second[N], divisors[N];

void init(void) {
  for (unsigned i = 0; i < N; i++) {
    first[i] = 1000 + i * 7919 % 5003;
    second[i] = 12 + i * 613 % 997;
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    unsigned a = first[i];
    unsigned b = second[i];
    while (b != 0) {
      unsigned rest = a % b;
      a = b;
      b = rest;
    }
    divisors[i] = a;
  }
}
