// Passes positive values and damps the others.
enum { N = 2048 };
float input[N], output[N];

void init(void) {
  for (int i = 0; i < N; i++) input[i] = (float)(i * 29 % 53 - 26);
}

void loop(void) {
  for (int i = 0; i < N; i++) output[i] = input[i] > 0 ? input[i] : 0.01f * input[i];
}
