#include "state.h"

int read_state(void) { return state; }
