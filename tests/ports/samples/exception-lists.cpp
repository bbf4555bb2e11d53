#include <stdexcept>

void refuse() throw(std::runtime_error, int) { throw 1; }
void accept() throw() {}

static_assert(!noexcept(refuse()) && noexcept(accept()));
