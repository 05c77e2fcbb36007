// Advances velocities and positions through five pointers, which takes many checks.
// Variants: T=double, N=350
typedef float T;
enum { N = 1000 };
T storage[5][N];
T *position, *velocity, *rest, *stiffness, *energy;

void init(void) {
  position = storage[0];
  velocity = storage[1];
  rest = storage[2];
  stiffness = storage[3];
  energy = storage[4];
  for (int i = 0; i < N; i++) {
    rest[i] = (T)(10 + i % 7);
    position[i] = rest[i] + (T)(1 + i % 3);
    stiffness[i] = (T)(1 + i % 5) / 16;
  }
}

void loop(void) {
  for (int i = 0; i < N; i++) {
    velocity[i] += stiffness[i] * (rest[i] - position[i]);
    position[i] += velocity[i];
    energy[i] = velocity[i] * velocity[i] / 2;
  }
}
