// Inverts bytes through a descriptor. Each store might change the descriptor itself.
enum { N = 2048 };
unsigned char storage[N];
struct {
  unsigned char* data;
  int size;
} buffer;

void init(void) {
  for (int i = 0; i < N; i++) storage[i] = (unsigned char)(i * 11);
  buffer.data = storage;
  buffer.size = N;
}

void loop(void) {
  for (int i = 0; i < buffer.size; i++) buffer.data[i] = (unsigned char)~buffer.data[i];
}
