#include <c10/macros/Macros.h>

extern THCState* state;

int blocks(THCState*, int size) { return size / 64; }
