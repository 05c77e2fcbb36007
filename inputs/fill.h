// How made-up inputs get their values. This is C too: every program that has such inputs holds
// this text, so it gets the very values that the checked run had.
#ifndef SIMDGYM_FILL_H
#define SIMDGYM_FILL_H

// Element k is base + slope * k + a number drawn below spread; a float is that times 2^-16. No
// step rounds, whatever the compiler's flags.
struct SimdgymRule {
  long long base, slope, spread;
};

// Writes the element that lies `offset` bytes into an object.
static inline void SimdgymFill(void* to, struct SimdgymRule rule, unsigned long long salt,
                               long long offset, int bytes, int is_float) {
  unsigned long long bits = (salt + (unsigned long long)offset) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
  const long long value =
      rule.base + rule.slope * (offset / bytes) + (long long)(bits >> 24) % rule.spread;
  const double real = (double)value * 0x1p-16;
  const float narrow = (float)real;
  const long double wide = real;
  if (!is_float) {
    __builtin_memcpy(to, &value, bytes);
  } else if (bytes == sizeof narrow) {
    __builtin_memcpy(to, &narrow, bytes);
  } else if (bytes == sizeof real) {
    __builtin_memcpy(to, &real, bytes);
  } else {
    __builtin_memcpy(to, &wide, __LDBL_MANT_DIG__ == 64 ? 10 : sizeof wide);
  }
}

#endif
