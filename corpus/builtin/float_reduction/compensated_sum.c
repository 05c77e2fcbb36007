// A sum that carries its rounding error along, so that its order is fixed.
typedef double T;
enum { N = 1000 };
T terms[N], total;

void init(void) {
  for (int i = 0; i < N; i++) terms[i] = (T)(i % 13 + 1) / (T)(i + 3);
}

void loop(void) {
  T sum = 0;
  T error = 0;
  for (int i = 0; i < N; i++) {
    T term = terms[i] - error;
    T next = sum + term;
    error = (next - sum) - term;
    sum = next;
  }
  total = sum;
}
