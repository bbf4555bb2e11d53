#include "os/descriptor.hpp"

#include <poll.h>

namespace cudamedic::os {

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    pollfd output{.fd = descriptor, .events = POLLOUT, .revents = 0};
    if (count < 0) poll(&output, 1, -1);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace cudamedic::os
