#include "cli/replay.hpp"

#include <fmt/format.h>

#include "catalog/library_names.hpp"
#include "os/input.hpp"
#include "records/snapshot.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Result<Assumptions> borrowed_from(const std::string& path) {
  return load_snapshot(path).and_then([&](const Snapshot& snapshot) -> Result<Assumptions> {
    const auto& node = snapshot.machine;
    Assumptions assumed{.driver = node.driver.version(),
                        .architecture = node.platform.architecture};
    // Another's text must not reach a script of `env` or a file of `fix`.
    const auto is_odd = [](char letter) {
      return !is_word_character(letter) && !contains(" -", {&letter, 1});
    };
    std::erase_if(assumed.architecture, is_odd);
    for (auto gpu : node.gpus) {
      std::erase_if(gpu.name, is_odd);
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
  return read_input(path, kLargestSnapshot)
      .and_then(read_snapshot)
      .map_error([&](const Error& error) {
        return Error{.message = error.message, .path = path == "-" ? "standard input" : path};
      });
}

Result<Assumptions> read_assumptions(const Options& options) {
  auto assumed =
      options.target_snapshot.empty() ? Assumptions() : borrowed_from(options.target_snapshot);
  if (!assumed) return assumed;
  if (!options.target_snapshot.empty() && !assumed->driver.known() && options.driver.empty())
    return fail({.message = "--target: that machine has no driver of a known version; add --driver",
                 .path = options.target_snapshot});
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

Result<Machine> replay(const Invocation& invocation, Machine machine, const Strings& named_files) {
  const auto assumed = read_assumptions(invocation.options);
  if (!assumed) return fail(assumed.error());
  apply_assumptions(machine, *assumed);
  std::erase_if(machine.named_files,
                [&](const NamedFile& file) { return !has(named_files, file.name); });
  if (!machine.absent_library) return machine;
  for (const auto& name : named_files) {
    // Its index has every library of the stack that is there.
    if (machine.named_file(name) == nullptr && matches(name, "lib*.so*") &&
        family_of_file(invocation.catalog, name) != nullptr) {
      machine.named_files.push_back({name, {}, *machine.absent_library});
      machine.named_files.back().loading.name = name;
    }
  }
  for (auto& file : machine.named_files) {
    if (file.loading.path.empty() && file.loading.searched.empty())
      file.loading.searched = machine.absent_library->searched;
  }
  return machine;
}

}  // namespace cudamedic
