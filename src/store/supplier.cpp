#include "store/supplier.hpp"

#include <fmt/format.h>

#include "catalog/publishers.hpp"
#include "os/identity.hpp"
#include "store/download.hpp"
#include "util/ranges.hpp"

namespace cudamedic {

bool Want::accepts(const Version& offered) const {
  return offered.known() && !offered.differs(version, 2) && satisfies(offered, versions);
}

std::string Want::text() const {
  const bool is_library = component->name != "cuda" && component->name != "gcc";
  return fmt::format("{} {}{}", component->title, version,
                     is_library ? " for CUDA " + cuda.text() : "");
}

std::tuple<bool, int> build_merit(const Version& built, const Version& cuda) {
  return {!(built > cuda), built > cuda ? -built[1] : built[1]};
}

Result<std::string> Supplier::text(const std::string& path) {
  if (!texts.contains(path)) texts.emplace(path, download_text(base + "/" + path, environment));
  return texts.at(path);
}

std::string nvidia_architecture(const Platform& platform) {
  const auto own = platform.architecture.empty() ? processor_architecture() : platform.architecture;
  return platform.jetson ? own : server_architecture(own);
}

Part Supplier::new_part(const Want& want, std::string_view source, const Version& version) const {
  return {.name = want.component->name,
          .version = version,
          .architecture = architecture(),
          .source = std::string(source),
          .selection = want.selection};
}

Version Supplier::newest_accepted(const Want& want, const std::vector<Offer>& offers) {
  Version newest;
  for (const auto& offer : offers) {
    const Version version(offer.version);
    add_once(seen[want.component->name], version);
    if (want.accepts(version)) newest = std::max(newest, version, sorts_before);
  }
  return newest;
}

}  // namespace cudamedic
