// Counts the places where a word starts.
enum { N = 4096 };
char text[N];
int words;

void init(void) {
  for (int i = 0; i < N; i++) text[i] = (char)(i * i % 7 == 1 ? ' ' : 'a' + i % 26);
}

void loop(void) {
  int count = 0;
  for (int i = 1; i < N; i++) count += text[i - 1] == ' ' && text[i] != ' ';
  words = count;
}
