#include <thrust/pair.h>

#include <cassert>
#include <memory>

template <class Entry>
struct Table {
  Entry first;
};

int main() {
  using Pairs = Table<thrust::pair<int, int>>;
  std::unique_ptr<Pairs> made(new Pairs{{1, 2}});
  const Pairs* address = made.get();
  const std::shared_ptr<Pairs> shared = std::move(made);
  assert(shared.get() == address && shared->first.second == 2);
}
