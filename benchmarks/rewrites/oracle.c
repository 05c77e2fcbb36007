// Tells which faulty changes of a function can be told from it at all. It shares no code with the
// server's checker. It is linked with the function and its changes, all built with
// AddressSanitizer.
//
// It prints how many of its inputs are valid, and then for each change 1 if one of them tells.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kInputs = 200, kMostSeeds = 2000, kMostArrays = 64 };

// From the generated source. Run sets the input up, and calls version `number`; 0 is the original.
extern const int version_count;
extern const double constants[];
extern const int constant_count;
void Run(int number);

struct Array {
  void* data;
  size_t bytes;
  char type;
  int is_allocated;
};
static struct Array arrays[kMostArrays];
static int array_count;
static uint64_t state, digest;
static int is_finite;

static uint64_t Below(uint64_t count) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (state >> 24) % count;
}

static double Share(void) { return (double)Below(1ULL << 40) / (double)(1ULL << 40); }

static double NearConstant(void) { return constants[Below(constant_count)] + (double)Below(3) - 1; }

static double Draw(int style, double low, double high, int bits) {
  const double sign = Below(2) ? 1 : -1;
  switch (style) {
    case 0:
      return low + (high - low + 1) * Share();
    case 1:
      return (fabs(low) + fabs(high) + 1) * sign * Share();
    case 2:
      return (double)Below(7) - 3;
    case 3:
      return sign * ldexp(Share(), (int)Below(bits));
    case 4:
      return ldexp(Share(), bits);
    default:
      return NearConstant();
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define VARY(name, type, whole, bits)                                                          \
  static void name(type* values, size_t count, int style) {                                    \
    double low = count > 0 ? values[0] : 0, high = low;                                        \
    for (size_t i = 0; i < count; i++) {                                                       \
      low = fmin(low, values[i]);                                                              \
      high = fmax(high, values[i]);                                                            \
    }                                                                                          \
    const int reach = Below(2) ? (bits) : (bits) / 2;                                          \
    for (size_t i = 0; i < count; i++) values[i] = (type)(whole)Draw(style, low, high, reach); \
  }
VARY(VaryFloats, float, double, 16)
VARY(VaryDoubles, double, double, 16)
VARY(VaryBytes, uint8_t, int64_t, 8)
VARY(VaryShorts, int16_t, int64_t, 16)
VARY(VaryInts, int32_t, int64_t, 31)
VARY(VaryLongs, int64_t, int64_t, 62)

// `type` is 'f', 'd', the size of an integer as a digit, or '?' for elements that are only
// shuffled.
void Vary(void* data, size_t bytes, size_t each, char type) {
  arrays[array_count++] = (struct Array){data, bytes, type, 0};
  const size_t count = bytes / each;
  const int style = (int)Below(9);
  if (style >= 7) return;
  if (style == 6 || type == '?') {
    char spare[256];
    for (size_t i = count; i > 1 && each <= sizeof spare; i--) {
      char *a = (char*)data + (i - 1) * each, *b = (char*)data + Below(i) * each;
      memcpy(spare, a, each);
      memmove(a, b, each);
      memcpy(b, spare, each);
    }
  } else if (type == 'f') {
    VaryFloats(data, count, style);
  } else if (type == 'd') {
    VaryDoubles(data, count, style);
  } else if (type == '1') {
    VaryBytes(data, count, style);
  } else if (type == '2') {
    VaryShorts(data, count, style);
  } else if (type == '4') {
    VaryInts(data, count, style);
  } else {
    VaryLongs(data, count, style);
  }
}

// See sized/drawn.h.
int Size(int usual) { return (int)Below(usual < 4 ? 4 : Below(2) ? 2 * usual : 20); }
double Real(double usual) { return Below(4) == 0 ? usual : Draw((int)Below(3), 0, usual, 0); }
int Whole(int usual) { return (int)Real(usual); }

void Output(double value) {
  is_finite &= isfinite(value) != 0;
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  digest = (digest ^ bits ^ bits >> 32) * 0x100000001b3ULL;
}

#define DRAWN(name, type, letter)                                      \
  type* name(int count) {                                              \
    type* values = malloc(count * sizeof(type));                       \
    for (int i = 0; i < count; i++) values[i] = (type)(Share() * 100); \
    Vary(values, count * sizeof(type), sizeof(type), letter);          \
    arrays[array_count - 1].is_allocated = 1;                          \
    return values;                                                     \
  }
DRAWN(Floats, float, 'f')
DRAWN(Doubles, double, 'd')
DRAWN(Ints, int, '4')
DRAWN(Bytes, uint8_t, '1')
DRAWN(Shorts, int16_t, '2')
// NOLINTEND(bugprone-macro-parentheses)

int* Indices(int count, int below) {
  int* values = Ints(count);
  for (int i = 0; i < count; i++) values[i] = (int)Below(below);
  return values;
}

static uint64_t DigestOf(int version, int seed) {
  const struct itimerval limit = {.it_value = {.tv_sec = 1}};
  setitimer(ITIMER_VIRTUAL, &limit, NULL);
  state = seed * 0x9e3779b97f4a7c15ULL;
  digest = array_count = 0;
  is_finite = 1;
  Run(version);
  for (struct Array* array = arrays; array < arrays + array_count; array++) {
    for (size_t i = 0; array->type == 'f' && i < array->bytes / 4; i++)
      is_finite &= isfinite(((float*)array->data)[i]) != 0;
    for (size_t i = 0; array->type == 'd' && i < array->bytes / 8; i++)
      is_finite &= isfinite(((double*)array->data)[i]) != 0;
    for (size_t i = 0; i < array->bytes; i++)
      digest = (digest ^ ((uint8_t*)array->data)[i]) * 0x100000001b3ULL;
    if (array->is_allocated) free(array->data);
  }
  return digest;
}

struct Valid {
  int next_seed, count, seeds[kInputs];
  uint64_t digests[kInputs];
};

static int Succeeds(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

int main(void) {
  struct Valid* valid =
      mmap(NULL, sizeof *valid, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  // An input on which the original does something undefined ends the child.
  while (valid->count < kInputs && valid->next_seed < kMostSeeds) {
    const pid_t child = fork();
    while (child == 0) {
      if (valid->count == kInputs || valid->next_seed == kMostSeeds) _exit(0);
      valid->digests[valid->count] = DigestOf(0, valid->seeds[valid->count] = ++valid->next_seed);
      valid->count += is_finite;
    }
    Succeeds(child);
  }
  printf("%d\n", valid->count);
  for (int version = 1; version < version_count; version++) {
    const pid_t child = fork();
    for (int i = 0; child == 0; i++) {
      if (i == valid->count) _exit(0);
      if (DigestOf(version, valid->seeds[i]) != valid->digests[i]) _exit(1);
    }
    printf("%d\n", !Succeeds(child));
  }
  return 0;
}
