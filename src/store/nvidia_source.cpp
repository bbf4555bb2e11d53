// NVIDIA's own downloads, or a mirror of them: manifests, then apt repositories, then old archives.

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "os/files.hpp"
#include "store/apt_repository.hpp"
#include "store/download.hpp"
#include "store/packages.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::store {
namespace {

Result<std::vector<Version>> manifest_labels(const PartRequest& want, SourceContext& context) {
  const auto folder = want.component->manifests + "/";
  const bool is_local = context.base.starts_with("file://");
  const auto index =
      is_local ? join(os::names_in(percent_decoded(context.base.substr(7)) + "/" + folder), " ")
               : context.text(folder);
  const bool is_unlisted =
      is_absent(index) ||
      (!index && index.error().kind == Error::Kind::denied && want.version.size() > 2);
  if (!index && !is_unlisted) return fail(index.error());
  auto labels = formats::read_manifest_labels(index.value_or(""));
  for (const auto& label : labels) add_once(context.seen[want.component->name], label);
  // A mirror need not list its folders.
  if (labels.empty() && want.version.size() > 2) labels.push_back(want.version);
  std::erase_if(labels, [&](const Version& label) { return !want.accepts(label); });
  std::ranges::sort(labels, [](const Version& left, const Version& right) { return left > right; });
  return labels;
}

Result<Part> part_of_manifest(const PartRequest& want, const Version& label,
                              SourceContext& context) {
  const auto& folder = want.component->manifests;
  const auto path = fmt::format("{}/redistrib_{}.json", folder, label);
  auto offers = TRY(context.text(path).and_then([&](const std::string& text) {
    return formats::read_manifest(text, "linux-" + context.architecture())
        .map_error([&](const Error& error) {
          return Error{Error::Kind::refused, error.message, public_url(context.base) + "/" + path};
        });
  }));
  const bool is_toolkit = want.component->name == "cuda";
  std::erase_if(offers, [&](const formats::ListedArtifact& offer) {
    return !build_serves(offer.cuda, want.cuda) ||
           !(is_toolkit
                 ? is_selected(context.catalog->sources().toolkit, offer.name, want.selection)
                 : offer.name == want.component->name);
  });
  // The earliest manifests hold only parts of the driver.
  if (offers.empty()) return not_offered();
  auto part = context.new_part(want, part_source::kNvidia, label);
  if (!is_toolkit) {
    offers = {std::ranges::max(offers, {}, [&](const formats::ListedArtifact& offer) {
      return build_merit(offer.cuda, want.cuda);
    })};
    part.cuda = offers.front().cuda;
  }
  return with_archives(part, folder, offers);
}

Result<Part> find_in_manifests(const PartRequest& want, SourceContext& context) {
  if (want.component->manifests.empty()) return not_offered();
  const auto labels = TRY(manifest_labels(want, context));
  for (const auto& label : labels) {
    if (auto part = part_of_manifest(want, label, context); !is_absent(part)) return part;
  }
  return not_offered();
}

Result<Part> find_in_repositories(const PartRequest& want, SourceContext& context) {
  const auto& sources = context.catalog->sources();
  for (const auto& repository : sources.repositories) {
    if (repository.architecture != context.architecture() ||
        !satisfies(want.cuda, repository.cuda) || context.platform.glibc < repository.glibc)
      continue;
    const auto& offers = repository_offers(repository.path, context);
    if (is_absent(offers)) continue;
    if (!offers) return fail(offers.error());
    const auto choice = choose_debs(*offers, want, sources);
    if (choice.debs.empty() || (!choice.has_headers && !want.selection.is_runtime_only)) continue;
    auto part = context.new_part(want, part_source::kNvidia, choice.version);
    part.cuda = choice.cuda;
    return with_archives(part, repository.path, choice.debs);
  }
  return not_offered();
}

Result<Part> find_direct_archive(const PartRequest& want, SourceContext& context) {
  const SourceTable::Direct* best = nullptr;
  for (const auto& direct : context.catalog->direct_archives()) {
    if (direct.name != want.component->name ||
        direct.platform != "linux-" + context.architecture() || !want.accepts(direct.version) ||
        !build_serves(direct.cuda, want.cuda))
      continue;
    if (best == nullptr || direct.version > best->version ||
        (direct.version == best->version &&
         build_merit(direct.cuda, want.cuda) > build_merit(best->cuda, want.cuda)))
      best = &direct;
  }
  if (best == nullptr) return not_offered();
  // No index lists these, and a missing file must be reported before anything is downloaded.
  TRY(check_served(context.base + "/" + best->path, context.environment));
  auto part = context.new_part(want, part_source::kNvidia, best->version);
  part.cuda = best->cuda;
  return with_archives(part, parent_path(best->path),
                       {{.path = file_name(best->path), .sha256 = best->sha256}});
}

const SourceTable::Direct* direct_archive_of(const Part& part, const Catalog& catalog) {
  return first_where(catalog.direct_archives(), [&](const SourceTable::Direct& direct) {
    return direct.path == part.archives.at(0).path;
  });
}

const SourceTable::Repository* repository_of(const Artifact& archive, const SourceTable& sources) {
  return first_where(sources.repositories, [&](const SourceTable::Repository& repository) {
    return is_within(archive.path, repository.path);
  });
}

Result<void> check_listed(const Part& part, const std::vector<Artifact>& listed) {
  for (const auto& archive : part.archives) {
    const auto* entry =
        first_where(listed, [&](const Artifact& item) { return item.path == archive.path; });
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
Result<Part> verify_in_repository(const Part& part, const PartRequest& want,
                                  const std::string& folder, SourceContext& context) {
  const auto& sources = context.catalog->sources();
  const auto& offers = repository_offers(folder, context);
  if (!offers) return fail(offers.error());
  const auto part_of = [&](const std::vector<formats::ListedArtifact>& among) {
    const auto choice = choose_debs(among, want, sources);
    auto chosen = context.new_part(want, part_source::kNvidia, choice.version);
    chosen.cuda = choice.cuda;
    return with_archives(chosen, folder, choice.debs);
  };
  auto locked = *offers;
  std::erase_if(locked, [&](const formats::ListedArtifact& offer) {
    return !any(part.archives,
                [&](const Artifact& archive) { return archive.path == folder + "/" + offer.path; });
  });
  return part_of(locked)
      .and_then([&](const Part& chosen) { return check_listed(part, chosen.archives); })
      .and_then([&] { return part_of(*offers); });
}

// Checks the locked hashes, and returns the part that we would choose for the same version.
Result<Part> verify_at_nvidia(const Part& part, const Version& cuda, SourceContext& context) {
  const auto& sources = context.catalog->sources();
  // A toolkit's packages have patch levels of their own.
  const PartRequest want{context.catalog->planned_component(part.name), part.version,
                         part.name == "cuda" ? "" : fmt::format("=={}.*", part.version),
                         cuda.first(2), part.selection};
  if (const auto* direct = direct_archive_of(part, *context.catalog)) {
    auto known = part;
    known.version = direct->version;
    known.cuda = direct->cuda;
    return check_listed(part, {{direct->path, direct->sha256}}).map([&] { return known; });
  }
  if (context.is_offline) return not_cached(want.text(), "install");
  if (const auto* repository = repository_of(part.archives.at(0), sources))
    return verify_in_repository(part, want, repository->path, context);
  return part_of_manifest(want, part.version, context).and_then([&](const Part& listed) {
    return check_listed(part, listed.archives).map([&] { return listed; });
  });
}

class NvidiaSource final : public PackageSource {
 public:
  [[nodiscard]] std::string title(const SourceContext& context) const override {
    return public_url(context.base);
  }

  Result<Part> find(const PartRequest& want, SourceContext& context) const override {
    for (const auto search : {find_in_manifests, find_in_repositories, find_direct_archive}) {
      if (auto part = search(want, context); !is_absent(part)) return part;
    }
    return not_offered();
  }

  [[nodiscard]] Result<std::string> fetch(const Part& part, const Artifact& archive,
                                          const SourceContext& context,
                                          const Transfer& transfer) const override {
    auto cached = PackageSource::fetch(part, archive, context, transfer);
    if (cached || context.is_offline) return cached;
    auto path = context.cached_path(archive);
    return download_archive(context.base + "/" + archive.path, archive, path, context.environment,
                            transfer)
        .map([&] { return path; });
  }

  [[nodiscard]] bool could_supply(const Artifact& archive, const Part& part,
                                  const Catalog& catalog) const override {
    const auto& manifests = catalog.planned_component(part.name)->manifests;
    if (const auto* direct = direct_archive_of(part, catalog))
      return direct->path == archive.path && direct->name == part.name;
    // Only the repository's index can confirm a name, so this rules out just the driver's packages.
    if (repository_of(archive, catalog.sources()) != nullptr)
      return !matches_any(file_name(archive.path),
                          {"nvidia[-_]*", "libnvidia*", "cuda[-_]compat*", "cuda-drivers*"});
    if (manifests.empty() || !is_within(archive.path, manifests)) return false;
    const auto package = before(after(archive.path, manifests + "/"), "/");
    return part.name == "cuda" ? is_selected(catalog.sources().toolkit, package, part.selection)
                               : package == part.name;
  }

  Result<void> verify_locked(Part& part, const Version& cuda,
                             SourceContext& context) const override {
    if (context.is_offline && cached_copy(part, context))
      return PackageSource::verify_locked(part, cuda, context);
    return verify_at_nvidia(part, cuda, context).map([&](const Part& usual) {
      part.is_for_lock_only = usual.version != part.version || !has_same_archives(usual, part) ||
                              usual.cuda.text() != part.cuda.text();
    });
  }
};

}  // namespace

const PackageSource& nvidia_source() {
  static const NvidiaSource source;
  return source;
}

}  // namespace cudamedic::store
