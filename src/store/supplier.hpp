#pragma once

// Where parts come from.

#include <map>

#include "catalog/catalog.hpp"
#include "formats/package_indexes.hpp"
#include "model/platform.hpp"
#include "model/store.hpp"
#include "os/environment.hpp"
#include "util/result.hpp"

namespace cudamedic {

// A part that a plan calls for.
struct Want {
  const SourceTable::Component* component = nullptr;
  Version version;
  std::string versions;
  Version cuda;
  Selection selection;

  // The planned release in any patch level that was not ruled out.
  [[nodiscard]] bool accepts(const Version& offered) const;
  [[nodiscard]] std::string text() const;
};

// Of two builds that serve `cuda`, the greater is the better.
std::tuple<bool, int> build_merit(const Version& built, const Version& cuda);

// x86_64, sbsa for Arm servers, or aarch64 for Jetson.
std::string nvidia_architecture(const Platform& platform);

// What every source works with. Each source's `find` fails as `absent` when it has no such part.
struct Supplier {
  // A small file below `base`, fetched once.
  Result<std::string> text(const std::string& path);
  [[nodiscard]] std::string architecture() const { return nvidia_architecture(platform); }
  [[nodiscard]] Part new_part(const Want& want, std::string_view source,
                              const Version& version) const;
  // Unknown when none will do. Notes them all as seen.
  Version newest_accepted(const Want& want, const std::vector<Offer>& offers);
  [[nodiscard]] std::string cached_path(const Archive& archive) const {
    return cache + "/archives/" + archive.sha256;
  }

  const Catalog* catalog = nullptr;
  Environment environment;
  Platform platform;
  std::string base;
  std::string cache;
  bool may_write = true;
  bool is_offline = false;

  std::map<std::string, Result<std::string>> texts;
  std::map<std::string, Result<std::vector<Offer>>> listings;
  // The versions of each component that a source was seen to have, for the message when none fits.
  std::map<std::string, std::vector<Version>> seen;
  std::string refusal;  // What conda printed when it first could not solve a request.
};

inline tl::unexpected<Error> not_offered() { return fail(Error::Kind::absent, "no source has it"); }

// Manifests, then apt repositories, then older archives.
Result<Part> find_at_nvidia(const Want& want, Supplier& supplier);
// The same from one manifest, that of the version `label`.
Result<Part> part_of_manifest(const Want& want, const Version& label, Supplier& supplier);

Result<Part> find_at_conda_forge(const Want& want, Supplier& supplier);
// Has the user's conda put the part's missing archives into the cache.
Result<void> fetch_from_conda_forge(Part& part, Supplier& supplier);
// The user's micromamba, mamba or conda; empty when there is none.
std::string conda_program(const Environment& environment);

// Its archives are not known until they are fetched.
Result<Part> find_at_pypi(const Want& want, Supplier& supplier);
Result<void> fetch_from_pypi(Part& part, Supplier& supplier);

}  // namespace cudamedic
