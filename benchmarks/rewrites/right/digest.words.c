// Reads four bytes at once.
static uint32_t Next(uint32_t hash, uint32_t byte) { return (hash * 31 + byte) ^ (hash >> 27); }

uint32_t kernel(int n, const uint8_t* bytes, uint32_t seed) {
  int i = 0;
  for (uint32_t word; i + 4 <= n; i += 4) {
    memcpy(&word, bytes + i, sizeof word);
    for (int part = 0; part < 4; part++) seed = Next(seed, word >> 8 * part & 255);
  }
  for (; i < n; i++) seed = Next(seed, bytes[i]);
  return seed;
}
