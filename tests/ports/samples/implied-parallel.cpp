#include <c10/util/Half.h>

void clear(float* values, int64_t count) {
  at::parallel_for(0, count, 1024, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) values[i] = 0;
  });
}
