template <class T, int N>
struct Box {
  Box<T, N>() : value(N) {}
  explicit Box<T, N>(const T& first) : value(first) {}
  ~Box<T, N>() {}
  T value;
};

int main() { return Box<int, 2>().value + Box<int, 2>(3).value == 5 ? 0 : 1; }
