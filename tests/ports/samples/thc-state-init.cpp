#include <ATen/Context.h>

struct THCState;
THCState* state = at::globalContext().lazyInitCUDA();

// It must start where there is no GPU.
int main() { return state != nullptr; }
