// A filter with many taps.
enum { SAMPLES = 2000, TAPS = 63 };
float in[SAMPLES + TAPS], coefficient[TAPS], out[SAMPLES];
int taps = TAPS;

void init(void) {
  for (int i = 0; i < SAMPLES + TAPS; i++) in[i] = 1 / (float)(i % 13 + 2);
  for (int i = 0; i < TAPS; i++) coefficient[i] = 1 / (float)(i % 17 + 2);
}

void loop(void) {
  for (int s = 0; s < SAMPLES; s++) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += coefficient[t] * in[s + t];
    out[s] = sum;
  }
}
