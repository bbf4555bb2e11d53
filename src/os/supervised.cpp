#include "os/supervised.hpp"

#include <poll.h>

#include <chrono>

#include "os/session.hpp"

namespace cudamedic {

Result<int> run_supervised(const Strings& arguments, const Environment& environment,
                           const Supervision& supervision) {
  auto session = Session::start(arguments, environment, supervision.folder);
  if (!session) return fail(session.error());

  std::vector<char> buffer(1U << 16U);
  // A compiler cache's server may keep the pipe open after the build has ended.
  for (auto sampled = std::chrono::steady_clock::now();;) {
    const auto status = session->status();
    pollfd input{session->output(), POLLIN, 0};
    const auto count = poll(&input, 1, status ? 0 : 250) > 0
                           ? read(session->output(), buffer.data(), buffer.size())
                           : 0;
    if (count > 0) supervision.take_output({buffer.data(), static_cast<std::size_t>(count)});
    if (count <= 0 && status) return *status;
    if (count <= 0) usleep(1000);
    if (std::chrono::steady_clock::now() - sampled < std::chrono::milliseconds(500)) continue;
    sampled = std::chrono::steady_clock::now();
    supervision.take_memory(session->memory());
  }
}

}  // namespace cudamedic
