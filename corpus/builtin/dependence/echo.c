// Each sample adds half of the one eight places before it, which bounds the width.
// Variants: DELAY=3, DELAY=32
enum { N = 2048, DELAY = 8 };
int dry[N], wet[N];

void init(void) {
  for (int i = 0; i < N; i++) dry[i] = i * 13 % 255;
}

void loop(void) {
  for (int i = DELAY; i < N; i++) wet[i] = dry[i] + (wet[i - DELAY] >> 1);
}
