// Multiplies bytes by 16-bit weights into 64-bit integers.
enum { N = 1024 };
signed char bytes[N];
short weights[N];
long long products[N];

void init(void) {
  for (int i = 0; i < N; i++) {
    bytes[i] = (signed char)(i % 200 - 100);
    weights[i] = (short)(3 * i - 1000);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) products[i] = (long long)bytes[i] * weights[i];
}
