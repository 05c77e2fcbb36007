// Four static tables, which it clears itself.
void kernel(int n, const uint8_t* bytes, int* bins) {
  static int parts[4][16];
  memset(parts, 0, sizeof parts);
  for (int i = 0; i < n; i++) parts[i & 3][bytes[i] >> 4]++;
  for (int b = 0; b < 16; b++) bins[b] = parts[0][b] + parts[1][b] + parts[2][b] + parts[3][b];
}
