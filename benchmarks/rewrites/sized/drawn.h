// The inputs of the functions in this folder. In a plain program they are the usual ones. For the
// benchmark's own comparison, oracle.c defines these functions, and draws them anew for each seed.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef ORACLE
static inline int Size(int usual) { return usual; }
static inline double Real(double usual) { return usual; }
static inline int Whole(int usual) { return usual; }
static inline void Output(double value) { __asm__ volatile("" : : "g"(value)); }

#define FILLED(name, type, value)                      \
  static inline type* name(int count, int below) {     \
    static int arrays;                                 \
    type* array = malloc(count * sizeof(type));        \
    arrays++;                                          \
    for (int i = 0; i < count; i++) {                  \
      const int step = (i * 37 + arrays * 11) % below; \
      array[i] = (type)(value);                        \
    }                                                  \
    return array;                                      \
  }
FILLED(FloatsBelow, float, step / 8.0 + 0.25)
FILLED(DoublesBelow, double, step / 8.0 + 0.25)
FILLED(Indices, int, step)
FILLED(BytesBelow, uint8_t, step)
FILLED(ShortsBelow, int16_t, step * 9 - 400)
#define Floats(count) FloatsBelow(count, 29)
#define Doubles(count) DoublesBelow(count, 29)
#define Ints(count) Indices(count, 101)
#define Bytes(count) BytesBelow(count, 251)
#define Shorts(count) ShortsBelow(count, 101)
#else
int Size(int usual);
double Real(double usual);
int Whole(int usual);
void Output(double value);
float* Floats(int count);
double* Doubles(int count);
int* Ints(int count);
int* Indices(int count, int below);
uint8_t* Bytes(int count);
int16_t* Shorts(int count);
#define main Drive
#endif
