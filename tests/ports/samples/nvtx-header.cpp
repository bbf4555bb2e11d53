#include <nvToolsExt.h>

void mark() { nvtxMarkA("here"); }
