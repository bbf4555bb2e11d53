#include <algorithm>
#include <memory>

std::function<void()> callback;
