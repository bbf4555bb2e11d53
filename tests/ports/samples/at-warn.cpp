#include <c10/util/Exception.h>

int main() {
  AT_WARN("index ", 3, " is the last");
  try {
    AT_INDEX_ERROR("index ", 4, " is out of range");
  } catch (const c10::IndexError&) {
    return 0;
  }
  return 1;
}
