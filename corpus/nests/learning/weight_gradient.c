// A layer's gradient, summed over a batch.
enum { BATCH = 64, INPUTS = 120, OUTPUTS = 80 };
float in[BATCH][INPUTS], error[BATCH][OUTPUTS], gradient[OUTPUTS][INPUTS];
int batch = BATCH;

void init(void) {
  for (int i = 0; i < BATCH; i++)
    for (int j = 0; j < INPUTS; j++) in[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < BATCH; i++)
    for (int j = 0; j < OUTPUTS; j++) error[i][j] = 1 / (float)((7 * i + j) % 17 + 2);
  for (int i = 0; i < OUTPUTS; i++)
    for (int j = 0; j < INPUTS; j++) gradient[i][j] = 1 / (float)((7 * i + j) % 19 + 2);
}

void loop(void) {
  for (int o = 0; o < OUTPUTS; o++)
    for (int i = 0; i < INPUTS; i++)
      for (int b = 0; b < batch; b++) gradient[o][i] += error[b][o] * in[b][i];
}
