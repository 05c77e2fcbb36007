// A one-pole low-pass filter on each of some interleaved channels.
enum { FRAMES = 1000, CHANNELS = 24 };
float sample[FRAMES * CHANNELS];
int channels = CHANNELS;

void init(void) {
  for (int i = 0; i < FRAMES * CHANNELS; i++) sample[i] = 1 / (float)(i % 13 + 2);
}

void loop(void) {
  for (int c = 0; c < channels; c++) {
    float state = 0;
    for (int f = 0; f < FRAMES; f++) {
      state += 0.1f * (sample[f * channels + c] - state);
      sample[f * channels + c] = state;
    }
  }
}
