// Runs a signal through two-pole resonators: serial in time, parallel across the bands.
// Variants: T=double, BANDS=100
typedef float T;
enum { SAMPLES = 64, BANDS = 40 };
T samples[SAMPLES], tuning[BANDS], newer[BANDS], older[BANDS];

void init(void) {
  for (int t = 0; t < SAMPLES; t++) samples[t] = (T)(t * 13 % 31 - 12) / 16;
  for (int band = 0; band < BANDS; band++) tuning[band] = (T)(band + 1) * (T)1.7 / BANDS;
}

void loop(void) {
  for (int t = 0; t < SAMPLES; t++) {
    for (int band = 0; band < BANDS; band++) {
      T next = samples[t] + tuning[band] * newer[band] - (T)0.9 * older[band];
      older[band] = newer[band];
      newer[band] = next;
    }
  }
}
