// The least and the greatest of 16-bit samples.
enum { N = 3000 };
short samples[N], least, greatest;

void init(void) {
  for (int i = 0; i < N; i++) samples[i] = (short)(i * 7919 % 20011 - 10000);
}

void loop(void) {
  short low = samples[0];
  short high = samples[0];
  for (int i = 0; i < N; i++) {
    if (samples[i] < low) low = samples[i];
    if (samples[i] > high) high = samples[i];
  }
  least = low;
  greatest = high;
}
