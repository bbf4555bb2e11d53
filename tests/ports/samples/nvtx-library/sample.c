#include <nvtx3/nvToolsExt.h>

void mark(void) { nvtxMarkA("here"); }
