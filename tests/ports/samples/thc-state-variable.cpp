#include <c10/macros/Macros.h>

struct THCState;
extern THCState* state;

int twice(THCState*, int value) { return 2 * value; }

int main() { return twice(state, 2) != 4; }
