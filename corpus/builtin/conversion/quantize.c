// Scales floats and truncates them to 16 bits.
enum { N = 2048 };
float gain = 900, input[N];
short output[N];

void init(void) {
  for (int i = 0; i < N; i++) input[i] = (float)(i % 61 - 30) / 3;
}

void loop(void) {
  for (int i = 0; i < N; i++) output[i] = (short)(input[i] * gain);
}
