// The force on each body from all the others, on a line.
enum { BODIES = 220 };
double place[BODIES], mass[BODIES], force[BODIES];

void init(void) {
  for (int i = 0; i < BODIES; i++) place[i] = 1 / (double)(i % 13 + 2);
  for (int i = 0; i < BODIES; i++) mass[i] = 1 / (double)(i % 17 + 2);
}

void loop(void) {
  for (int a = 0; a < BODIES; a++) {
    double sum = 0;
    for (int b = 0; b < BODIES; b++) {
      const double gap = place[b] - place[a];
      sum += mass[b] * gap / (gap * gap + 0.01);
    }
    force[a] = mass[a] * sum;
  }
}
