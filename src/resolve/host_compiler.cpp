#include "resolve/host_compiler.hpp"

#include <fmt/format.h>

#include <ranges>

#include "catalog/compatibility.hpp"
#include "diagnose/compiler_fit.hpp"

namespace cudamedic {

std::optional<Piece> choose_host_compiler(const Version& cuda, const Version& torch,
                                          const Request& request, const Machine& machine,
                                          const Catalog& catalog, StackPlan& plan) {
  const auto* known = cuda_release(catalog, cuda);
  const auto& release = known == nullptr ? catalog.cuda().releases.back() : *known;
  const Toolkit toolkit{.version = cuda, .max_gcc = release.gcc, .max_clang = release.clang};
  const Goal goal{.builds = true};
  Case c(machine, goal, catalog);
  const Package planned{.name = "torch", .version = torch.text()};
  if (torch.known()) c.torch = &planned;
  c.toolkit = &toolkit;

  const auto* wish = request.wish("gcc");
  const auto* own = best_compiler(c);
  if (own != nullptr && machine.store.part_at(own->path) != nullptr) own = nullptr;
  const auto* clash = first_where(catalog.cuda().header_clashes, [&](const auto& row) {
    return machine.platform.glibc >= row.glibc && satisfies(cuda, row.cuda);
  });
  auto why =
      fmt::format("CUDA {} accepts gcc up to {}, and no g++ here works with it", cuda, release.gcc);
  if (wish != nullptr) {
    why = fmt::format("as asked; CUDA {} accepts gcc up to {}", cuda, release.gcc);
  } else if (clash != nullptr && (own == nullptr || !own->has_own_sysroot)) {
    why = fmt::format(
        "CUDA {} cannot compile with the headers of glibc {}, and conda-forge's gcc brings older "
        "ones",
        cuda, machine.platform.glibc);
  } else if (own != nullptr && own->version < release.oldest_gcc) {
    why = fmt::format("CUDA {} needs gcc {} or newer, not {}", cuda, release.oldest_gcc,
                      own->version);
  } else if (own != nullptr) {
    return Piece{
        .name = "gcc",
        .version = own->version,
        .provider = Piece::Provider::machine,
        .why = fmt::format("{}; CUDA {} accepts gcc up to {}", own->path, cuda, release.gcc)};
  }
  // One that is in the store already saves a download.
  std::vector<int> majors;
  for (const auto& part : std::views::reverse(machine.store.parts)) {
    if (part.name == "gcc" && part.version[0] <= release.gcc[0] &&
        !(part.version < release.oldest_gcc))
      majors.push_back(part.version[0]);
  }
  for (int major = release.gcc[0]; major >= catalog.sources().oldest_conda_gcc[0]; --major)
    majors.push_back(major);
  for (const int major : majors) {
    const auto version = Version::of({major});
    const auto named = wish == nullptr ? Version() : find_version(wish->versions, 1);
    const bool is_wanted =
        wish == nullptr ||
        (wish->versions.starts_with("==") ? named[0] == major : satisfies(version, wish->versions));
    const bool is_lacking = any(request.excluded, [&](const Exclusion& exclusion) {
      return exclusion.name == "gcc" && exclusion.version[0] == major;
    });
    if (is_wanted && !is_lacking &&
        known_breakage(c, {.kind = "gcc", .version = Version::of({major, 5})}) == nullptr)
      return Piece{.name = "gcc",
                   .version = version,
                   .versions = wish == nullptr ? "" : wish->versions,
                   .why = why};
  }
  (wish == nullptr ? plan.notes : plan.reasons)
      .push_back(
          wish == nullptr
              ? why + "; conda-forge has none either, so install one yourself to compile"
              : fmt::format(
                    "CUDA {} accepts gcc up to {}, and conda-forge has no {} that works with it",
                    cuda, release.gcc, spec_text(*wish)));
  if (wish != nullptr) plan.nearest_change = "name gcc without a version";
  return std::nullopt;
}

}  // namespace cudamedic
