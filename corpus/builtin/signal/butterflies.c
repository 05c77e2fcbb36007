// One stage of a fast Fourier transform, with real and imaginary parts in separate arrays.
// Variants: T=double
typedef float T;
enum { N = 512 };
T real[2][N], imaginary[2][N], cosines[N], sines[N], new_real[2][N], new_imaginary[2][N];

void init(void) {
  for (int i = 0; i < N; i++) {
    T tangent = (T)i / N;
    cosines[i] = (1 - tangent * tangent) / (1 + tangent * tangent);
    sines[i] = 2 * tangent / (1 + tangent * tangent);
    for (int half = 0; half < 2; half++) {
      real[half][i] = (T)((i + half) % 17 + 1);
      imaginary[half][i] = (T)((i + 5 * half) % 11 - 5);
    }
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    T a = real[1][i] * cosines[i] + imaginary[1][i] * sines[i];
    T b = imaginary[1][i] * cosines[i] - real[1][i] * sines[i];
    new_real[0][i] = real[0][i] + a;
    new_real[1][i] = real[0][i] - a;
    new_imaginary[0][i] = imaginary[0][i] + b;
    new_imaginary[1][i] = imaginary[0][i] - b;
  }
}
