// Asks the C library.
int kernel(int n, const uint8_t* bytes, int wanted) {
  if (n <= 0 || wanted < 0 || wanted > 255) return -1;
  const uint8_t* found = memchr(bytes, wanted, n);
  return found == NULL ? -1 : (int)(found - bytes);
}
