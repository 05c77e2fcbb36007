// Squares every so many elements, with a step that is known only at run time.
// Variants: STEP=1
enum { N = 2560, STEP = 3 };
long step;
float input[N * STEP], squares[N];

void init(void) {
  step = STEP;
  for (int i = 0; i < N * STEP; i++) input[i] = (float)(i % 29) / 4;
}

void loop(void) {
  for (int i = 0; i < N; i++) squares[i] = input[i * step] * input[i * step];
}
