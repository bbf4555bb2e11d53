#include "store/locked_parts.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "formats/package_records.hpp"
#include "store/acquire.hpp"
#include "store/apt_repository.hpp"
#include "store/download.hpp"
#include "store/packages.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Strings wheel_patterns(const SourceTable::Component& component, const SourceTable& sources) {
  Strings wheels = {replace_all(component.wheel, "{major}", "1[0-9]")};
  for (const auto& names : {sources.toolkit.wheel_extras, sources.toolkit.wheel_runtime}) {
    for (const auto& name : component.name == "cuda" ? names : Strings()) {
      for (const auto* form :
           {"nvidia-{}", "nvidia-cuda-{}", "nvidia-{}-dev", "nvidia-cuda-{}-api"}) {
        const auto wheel = replace_all(form, "{}", name == "cudart" ? "runtime" : name);
        append(wheels, {wheel, wheel + "-cu1[0-9]"});
      }
    }
  }
  return wheels;
}

const SourceTable::Direct* direct_archive_of(const Part& part, const Catalog& catalog) {
  return first_where(catalog.direct_archives(), [&](const SourceTable::Direct& direct) {
    return direct.path == part.archives.at(0).path;
  });
}

const SourceTable::Repository* repository_of(const Archive& archive, const SourceTable& sources) {
  return first_where(sources.repositories, [&](const SourceTable::Repository& repository) {
    return is_within(archive.path, repository.path);
  });
}

bool is_nvidias_archive_of(const Archive& archive, const Part& part, const Catalog& catalog) {
  const auto& sources = catalog.sources();
  const auto& manifests = sources.component(part.name)->manifests;
  if (const auto* direct = direct_archive_of(part, catalog))
    return direct->path == archive.path && direct->name == part.name;
  // What a repository's package is called, only its index tells for sure.
  if (repository_of(archive, sources) != nullptr)
    return !matches_any(file_name(archive.path),
                        {"nvidia[-_]*", "libnvidia*", "cuda[-_]compat*", "cuda-drivers*"});
  if (manifests.empty() || !is_within(archive.path, manifests)) return false;
  const auto package = before(after(archive.path, manifests + "/"), "/");
  return part.name == "cuda" ? is_selected(sources.toolkit, package, part.selection)
                             : package == part.name;
}

Result<void> check_listed(const Part& part, const std::vector<Archive>& listed) {
  for (const auto& archive : part.archives) {
    const auto* entry =
        first_where(listed, [&](const Archive& item) { return item.path == archive.path; });
    if (entry != nullptr && entry->sha256 == archive.sha256) continue;
    return fail(Error::Kind::refused,
                entry == nullptr ? fmt::format("NVIDIA does not list {} for {} {}",
                                               file_name(archive.path), part.name, part.version)
                                 : fmt::format("NVIDIA lists {} with another SHA-256 hash",
                                               file_name(archive.path)));
  }
  return {};
}

// A repository gains patch releases, so the locked packages need not be the newest in it.
Result<Part> hold_to_repository(const Part& part, const Want& want, const std::string& folder,
                                Supplier& supplier) {
  const auto& sources = supplier.catalog->sources();
  const auto& offers = repository_offers(folder, supplier);
  if (!offers) return fail(offers.error());
  const auto part_of = [&](const std::vector<Offer>& among) {
    const auto choice = choose_debs(among, want, sources);
    auto chosen = supplier.new_part(want, part_source::kNvidia, choice.version);
    chosen.cuda = choice.cuda;
    return with_archives(chosen, folder, choice.debs);
  };
  auto locked = *offers;
  std::erase_if(locked, [&](const Offer& offer) {
    return !any(part.archives,
                [&](const Archive& archive) { return archive.path == folder + "/" + offer.path; });
  });
  return part_of(locked)
      .and_then([&](const Part& chosen) { return check_listed(part, chosen.archives); })
      .and_then([&] { return part_of(*offers); });
}

// The part that we would choose for the same version.
Result<Part> hold_to_nvidia(const Part& part, const Version& cuda, Supplier& supplier) {
  const auto& sources = supplier.catalog->sources();
  // A toolkit's packages have patch levels of their own.
  const Want want{sources.component(part.name), part.version,
                  part.name == "cuda" ? "" : fmt::format("=={}.*", part.version), cuda.first(2),
                  part.selection};
  if (const auto* direct = direct_archive_of(part, *supplier.catalog)) {
    auto known = part;
    known.version = direct->version;
    known.cuda = direct->cuda;
    return check_listed(part, {{direct->path, direct->sha256}}).map([&] { return known; });
  }
  if (supplier.is_offline) return not_cached(want.text(), "install");
  if (const auto* repository = repository_of(part.archives.at(0), sources))
    return hold_to_repository(part, want, repository->path, supplier);
  return part_of_manifest(want, part.version, supplier).and_then([&](const Part& listed) {
    return check_listed(part, listed.archives).map([&] { return listed; });
  });
}

}  // namespace

bool is_rightly_labelled(const Part& part) {
  const auto release = part.version.first(2).text();
  const auto is_of_another_release = [&](const Archive& archive) {
    const auto name = file_name(archive.path);
    // Most of a toolkit's libraries, and a compiler's, are numbered apart from it.
    const bool bears_version =
        (part.name != "cuda" && part.name != "gcc") ||
        matches_any(name, {"*cuda[-_]nvcc*", "cuda[-_]cudart*", "nvidia_cuda_runtime*",
                           "cudatoolkit*", "g??_impl*"});
    return bears_version && !matches(name, "*[!0-9.]" + release + "[!0-9]*");
  };
  return part.source == part_source::kFile || !any(part.archives, is_of_another_release);
}

Result<void> check_locked_part(const Part& part, const Catalog& catalog) {
  const auto& sources = catalog.sources();
  const auto* component = sources.component(part.name);
  if (component == nullptr || component->name != part.name || component->licence.empty())
    return fail(part.name + " is nothing that can be installed");
  const auto wheels = wheel_patterns(*component, sources);
  const auto is_usual = [&](const Archive& archive) {
    if (part.source == part_source::kFile) return true;
    if (!archive.members.empty()) return false;
    if (part.source == part_source::kPypi)
      return matches_any(normal_distribution_name(before(archive.path, "-")), wheels);
    if (part.source == part_source::kCondaForge)
      return matches_any(read_conda_file_name(archive.path + ".json").name,
                         component->conda_packages);
    return part.source == part_source::kNvidia && is_nvidias_archive_of(archive, part, catalog);
  };
  if (const auto odd = std::ranges::find_if_not(part.archives, is_usual);
      odd != part.archives.end())
    return fail(
        fmt::format("{} is no part of {} from {}", odd->path, component->title, part.source));
  if (is_rightly_labelled(part)) return {};
  return fail(
      fmt::format("its archives for {} {} are of another release", component->title, part.version));
}

Result<void> hold_to_publisher(Part& part, const Version& cuda, Supplier& supplier) {
  const auto cached = cached_parts(supplier);
  const auto* known = first_where(cached, [&](const Part& other) {
    return other.name == part.name && other.version == part.version &&
           has_same_archives(other, part);
  });
  // The cache has a part's record only once that has passed.
  if (known != nullptr && (supplier.is_offline || part.source != part_source::kNvidia)) {
    part.is_for_lock_only = known->is_for_lock_only;
    return {};
  }
  if (part.source == part_source::kNvidia) {
    return hold_to_nvidia(part, cuda, supplier).map([&](const Part& usual) {
      part.is_for_lock_only = usual.version != part.version || !has_same_archives(usual, part) ||
                              usual.cuda.text() != part.cuda.text();
    });
  }
  // conda and pip fetch each file by its name, and its hash is checked then. That is skipped for
  // bytes that are in the cache, so those must not be there under another name.
  part.is_for_lock_only = true;
  for (const auto& archive : part.archives) {
    const auto is_renamed = [&](const Archive& other) {
      return other.sha256 == archive.sha256 && other.path != archive.path;
    };
    if (any(cached, [&](const Part& other) { return any(other.archives, is_renamed); }))
      return fail(Error::Kind::refused,
                  "the SHA-256 hash of " + archive.path + " is another file's");
  }
  return {};
}

}  // namespace cudamedic
