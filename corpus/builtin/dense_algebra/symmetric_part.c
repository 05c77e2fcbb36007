// The mean of a matrix and its transpose, which reads along rows and columns at once.
// Variants: T=double, N=200
typedef float T;
enum { N = 60 };
T matrix[N][N], symmetric[N][N];

void init(void) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) matrix[i][j] = (T)((7 * i + 2 * j) % 31);
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) symmetric[i][j] = (matrix[i][j] + matrix[j][i]) / 2;
  }
}
