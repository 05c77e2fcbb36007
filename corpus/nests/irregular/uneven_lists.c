// Sums over lists whose lengths are data.
enum { LISTS = 200, ROOM = 256 };
float item[LISTS][ROOM], total[LISTS];
int length[LISTS];

void init(void) {
  for (int i = 0; i < LISTS; i++)
    for (int j = 0; j < ROOM; j++) item[i][j] = 1 / (float)((7 * i + j) % 13 + 2);
  for (int i = 0; i < LISTS; i++) length[i] = (int)(i * 17 % 251);
}

void loop(void) {
  for (int l = 0; l < LISTS; l++)
    for (int i = 0; i < length[l]; i++) total[l] += item[l][i];
}
