// Turns the small letters of ASCII text into capitals.
// Variants: T=uint16_t
#include <stdint.h>

typedef uint8_t T;
enum { N = 8000 };
T text[N], capitals[N];

void init(void) {
  for (int i = 0; i < N; i++) text[i] = (T)(' ' + i * 31 % 95);
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T c = text[i];
    capitals[i] = c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c;
  }
}
