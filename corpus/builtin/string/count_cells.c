// Counts the commas outside quotes, up to the terminating zero.
enum { N = 2048 };
char line[N + 1];
int cells;

void init(void) {
  const char pattern[] = "12,\"a, b\",xyz,,\"q\",7.5,";
  for (unsigned i = 0; i < N; i++) line[i] = pattern[i % (sizeof pattern - 1)];
}

void loop(void) {
  int count = 1;
  int quoted = 0;
  for (const char* c = line; *c != 0; c++) {
    quoted ^= *c == '"';
    count += *c == ',' && !quoted;
  }
  cells = count;
}
