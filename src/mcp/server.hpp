#pragma once

// The Model Context Protocol: JSON-RPC 2.0, one message a line. It serves the revisions that start
// with `initialize`, and that of 2026-07-28, in which each request names its revision.

#include <functional>
#include <map>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::mcp {

// Runs cudamedic with these arguments and this input, and gives its standard output.
using RunCommand =
    std::function<Result<std::string>(const Strings& arguments, std::string_view input)>;

struct Server {
  std::string version;
  RunCommand run;

  // The line to send back, with its line end; empty when the message needs no answer.
  [[nodiscard]] std::string answer(std::string_view line) const;
};

// The files of tools/.
const std::map<std::string_view, std::string_view>& embedded_tools();

}  // namespace cudamedic::mcp
