#include "state.h"

void write_state(int value) { state = value; }
