#include <c10/util/Half.h>

#include <type_traits>

static_assert(std::is_same<at::acc_type<c10::Half, true>, float>::value, "");
