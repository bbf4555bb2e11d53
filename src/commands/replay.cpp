#include "commands/replay.hpp"

#include <fmt/format.h>

#include "os/input.hpp"
#include "records/snapshot.hpp"
#include "util/ranges.hpp"

namespace cudamedic::commands {
namespace {

Result<probe::Assumptions> borrowed_from(const std::string& path) {
  return load_snapshot(path).and_then([&](const Snapshot& snapshot) -> Result<probe::Assumptions> {
    const auto& node = snapshot.machine;
    probe::Assumptions assumed{.driver = node.driver.version(),
                               .architecture = node.platform.architecture};
    // A snapshot is untrusted, and these names end up in the scripts of `env` and `fix`.
    const auto is_unsafe = [](char letter) {
      return !is_word_character(letter) && !contains(" -", {&letter, 1});
    };
    std::erase_if(assumed.architecture, is_unsafe);
    for (auto gpu : node.gpus) {
      std::erase_if(gpu.name, is_unsafe);
      if (gpu.sm >= 20 && gpu.sm < 1000)
        assumed.gpus.push_back({.name = gpu.name, .sm = gpu.sm, .is_assumed = true});
    }
    if (assumed.gpus.empty())
      return fail(
          {.message = "--target: that machine has no GPU of a known architecture", .path = path});
    return assumed;
  });
}

}  // namespace

Result<Snapshot> load_snapshot(const std::string& path) {
  return os::read_input(path, records::kLargestSnapshot)
      .and_then(records::read_snapshot)
      .map_error([&](const Error& error) {
        return Error{.message = error.message, .path = path == "-" ? "standard input" : path};
      });
}

Result<probe::Assumptions> read_assumptions(const AssumptionOptions& options) {
  auto assumed = options.target.empty() ? probe::Assumptions() : borrowed_from(options.target);
  if (!assumed) return assumed;
  if (!options.target.empty() && !assumed->driver.known() && options.driver.empty())
    return fail({.message = "--target: that machine has no driver of a known version; add --driver",
                 .path = options.target});
  if (!options.gpu.empty()) assumed->gpus.clear();
  for (const auto name : words(options.gpu, ", ")) {
    const auto target = parse_gpu_target(name);
    if (!target || target->sm < 20)
      return fail(fmt::format("--gpu {}: expected an architecture such as sm_86", name));
    assumed->gpus.push_back({.name = "assumed GPU", .sm = target->sm, .is_assumed = true});
  }
  if (options.driver.empty()) return assumed;
  assumed->driver = Version(options.driver);
  if (assumed->driver.text() != options.driver || assumed->driver[0] < 100)
    return fail(
        fmt::format("--driver {}: expected a driver version such as 550.54.15", options.driver));
  return assumed;
}

}  // namespace cudamedic::commands
