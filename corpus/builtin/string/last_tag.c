// The last place at which a pattern of three characters starts.
// Variants: T=uint16_t
#include <stdint.h>

typedef uint8_t T;
enum { N = 4096 };
T text[N + 2], tag[3] = {'<', 'p', '>'};
int place;

void init(void) {
  const char pattern[] = "<p>some <b>bold</b> prose</p> ";
  for (unsigned i = 0; i < N + 2; i++) text[i] = (T)pattern[i % (sizeof pattern - 1)];
}

void loop(void) {
  int last = -1;
  for (int i = 0; i < N; i++) {
    if ((text[i] == tag[0]) & (text[i + 1] == tag[1]) & (text[i + 2] == tag[2])) last = i;
  }
  place = last;
}
