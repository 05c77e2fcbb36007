// A convolution along time that mixes channels.
enum { CHANNELS = 12, TAPS = 5, TIME = 400 };
float in[CHANNELS][TIME + TAPS], taps[CHANNELS][CHANNELS][TAPS], out[CHANNELS][TIME];

void init(void) {
  for (int i = 0; i < CHANNELS; i++)
    for (int j = 0; j < TIME + TAPS; j++) in[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < CHANNELS; i++)
    for (int j = 0; j < CHANNELS; j++)
      for (int k = 0; k < TAPS; k++) taps[i][j][k] = 1 / (float)((7 * i + 3 * j + k) % 17 + 2);
}

void loop(void) {
  for (int o = 0; o < CHANNELS; o++)
    for (int t = 0; t < TIME; t++) {
      out[o][t] = 0;
      for (int c = 0; c < CHANNELS; c++)
        for (int k = 0; k < TAPS; k++) out[o][t] += taps[o][c][k] * in[c][t + k];
    }
}
