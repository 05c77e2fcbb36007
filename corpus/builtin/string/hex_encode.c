// Writes each byte as two hexadecimal digits.
// Variants: N=50000
enum { N = 3000 };
unsigned char bytes[N], digits[N][2];

void init(void) {
  for (int i = 0; i < N; i++) bytes[i] = (unsigned char)(i * 151 + 7);
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    unsigned char high = bytes[i] >> 4;
    unsigned char low = bytes[i] & 15;
    digits[i][0] = high + (high < 10 ? '0' : 'a' - 10);
    digits[i][1] = low + (low < 10 ? '0' : 'a' - 10);
  }
}
