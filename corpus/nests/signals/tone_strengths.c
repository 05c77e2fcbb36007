// Goertzel's recurrence for several frequencies.
enum { SAMPLES = 800, TONES = 32 };
float x[SAMPLES], cosine[TONES], power[TONES];

void init(void) {
  for (int i = 0; i < SAMPLES; i++) x[i] = 1 / (float)(i % 13 + 2);
  for (int i = 0; i < TONES; i++) cosine[i] = 1 / (float)(i % 17 + 2);
}

void loop(void) {
  for (int t = 0; t < TONES; t++) {
    float last = 0, before = 0;
    for (int s = 0; s < SAMPLES; s++) {
      const float next = x[s] + 2 * cosine[t] * last - before;
      before = last;
      last = next;
    }
    power[t] = last * last + before * before - 2 * cosine[t] * last * before;
  }
}
