// A fully connected layer whose arrays are members of a struct.
enum { INPUTS = 288, OUTPUTS = 192 };
float weights[INPUTS * OUTPUTS], bias[OUTPUTS], in[INPUTS], out[OUTPUTS];
struct Layer {
  int inputs, outputs;
  float *weights, *bias;
} layer = {INPUTS, OUTPUTS, weights, bias};

void init(void) {
  for (int i = 0; i < INPUTS * OUTPUTS; i++) weights[i] = 1 / (float)(i % 13 + 2);
  for (int i = 0; i < OUTPUTS; i++) bias[i] = 1 / (float)(i % 17 + 2);
  for (int i = 0; i < INPUTS; i++) in[i] = 1 / (float)(i % 19 + 2);
}

void loop(void) {
  for (int o = 0; o < layer.outputs; o++) {
    float sum = layer.bias[o];
    const float* row = &layer.weights[(long)o * layer.inputs];
    for (int i = 0; i < layer.inputs; i++) sum += row[i] * in[i];
    out[o] = sum > 0 ? sum : 0;
  }
}
