// The nearest of some centers for each point.
enum { POINTS = 300, CENTERS = 16, AXES = 40 };
float point[POINTS][AXES], center[CENTERS][AXES];
int nearest[POINTS];

void init(void) {
  for (int i = 0; i < POINTS; i++)
    for (int j = 0; j < AXES; j++) point[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < CENTERS; i++)
    for (int j = 0; j < AXES; j++) center[i][j] = 1 / (float)((7 * i + j) % 17 + 2);
}

void loop(void) {
  for (int p = 0; p < POINTS; p++) {
    float least = 1e30f;
    for (int c = 0; c < CENTERS; c++) {
      float distance = 0;
      for (int a = 0; a < AXES; a++) {
        const float step = point[p][a] - center[c][a];
        distance += step * step;
      }
      if (distance < least) {
        least = distance;
        nearest[p] = c;
      }
    }
  }
}
