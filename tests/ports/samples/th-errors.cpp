#include <c10/util/Exception.h>

#include <string>

void check(int rank) {
  THAssert(rank >= 0);
  THArgCheck(rank != 1, 2, "a matrix, not %d dimension", rank);
  if (rank > 2) THError("too many dimensions");
}

bool fails(int rank, const char* message) {
  try {
    check(rank);
  } catch (const c10::Error& error) {
    return std::string(error.what_without_backtrace()).find(message) != std::string::npos;
  }
  return false;
}

int main() {
  return !(fails(-1, "rank >= 0") && fails(1, "not 1 dimension") && !fails(2, "") &&
           fails(3, "too many"));
}
