#include <c10/util/string_view.h>

bool is_sum(c10::string_view reduction) { return reduction == "sum"; }
