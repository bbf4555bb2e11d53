#pragma once

#include <functional>

#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic::os {

// Takes the bytes that belong at a position of the file. A failure ends the transfer.
using BodySink = std::function<Result<void>(std::int64_t, std::string_view)>;

// One attempt to download `url`, from `offset` on if the server can do that, and otherwise from the
// start. A missing file is `absent`, and a failure that is worth retrying is `unavailable`.
Result<void> http_get(const std::string& url, std::int64_t offset, const Environment& environment,
                      const BodySink& sink, const std::string& accepted_types = "");

// The file of trusted certificates; empty when there is none.
std::string certificate_bundle(const Environment& environment);

}  // namespace cudamedic::os
