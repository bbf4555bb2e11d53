// NVIDIA's own downloads, or a mirror of them.

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "os/files.hpp"
#include "store/apt_repository.hpp"
#include "store/download.hpp"
#include "store/packages.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

Result<std::vector<Version>> manifest_labels(const Want& want, Supplier& supplier) {
  const auto folder = want.component->manifests + "/";
  const bool is_local = supplier.base.starts_with("file://");
  const auto index =
      is_local ? join(names_in(percent_decoded(supplier.base.substr(7)) + "/" + folder), " ")
               : supplier.text(folder);
  const bool is_unlisted =
      is_absent(index) ||
      (!index && index.error().kind == Error::Kind::denied && want.version.size() > 2);
  if (!index && !is_unlisted) return fail(index.error());
  auto labels = read_manifest_labels(index.value_or(""));
  for (const auto& label : labels) add_once(supplier.seen[want.component->name], label);
  // A mirror need not list its folders.
  if (labels.empty() && want.version.size() > 2) labels.push_back(want.version);
  std::erase_if(labels, [&](const Version& label) { return !want.accepts(label); });
  std::ranges::sort(labels, [](const Version& left, const Version& right) { return left > right; });
  return labels;
}

Result<Part> find_in_manifests(const Want& want, Supplier& supplier) {
  if (want.component->manifests.empty()) return not_offered();
  const auto labels = manifest_labels(want, supplier);
  if (!labels) return fail(labels.error());
  for (const auto& label : *labels) {
    if (auto part = part_of_manifest(want, label, supplier); !is_absent(part)) return part;
  }
  return not_offered();
}

Result<Part> find_in_repositories(const Want& want, Supplier& supplier) {
  const auto& sources = supplier.catalog->sources();
  for (const auto& repository : sources.repositories) {
    if (repository.architecture != supplier.architecture() ||
        !satisfies(want.cuda, repository.cuda) || supplier.platform.glibc < repository.glibc)
      continue;
    const auto& offers = repository_offers(repository.path, supplier);
    if (is_absent(offers)) continue;
    if (!offers) return fail(offers.error());
    const auto choice = choose_debs(*offers, want, sources);
    if (choice.debs.empty() || (!choice.has_headers && !want.selection.is_runtime_only)) continue;
    auto part = supplier.new_part(want, part_source::kNvidia, choice.version);
    part.cuda = choice.cuda;
    return with_archives(part, repository.path, choice.debs);
  }
  return not_offered();
}

Result<Part> find_direct_archive(const Want& want, Supplier& supplier) {
  const SourceTable::Direct* best = nullptr;
  for (const auto& direct : supplier.catalog->direct_archives()) {
    if (direct.name != want.component->name ||
        direct.platform != "linux-" + supplier.architecture() || !want.accepts(direct.version) ||
        !build_serves(direct.cuda, want.cuda))
      continue;
    if (best == nullptr || direct.version > best->version ||
        (direct.version == best->version &&
         build_merit(direct.cuda, want.cuda) > build_merit(best->cuda, want.cuda)))
      best = &direct;
  }
  if (best == nullptr) return not_offered();
  // No index lists these, and the user is to hear of a gap before anything is downloaded.
  if (const auto served = check_served(supplier.base + "/" + best->path, supplier.environment);
      !served)
    return fail(served.error());
  auto part = supplier.new_part(want, part_source::kNvidia, best->version);
  part.cuda = best->cuda;
  return with_archives(part, parent_path(best->path),
                       {{.path = file_name(best->path), .sha256 = best->sha256}});
}

}  // namespace

Result<Part> part_of_manifest(const Want& want, const Version& label, Supplier& supplier) {
  const auto& folder = want.component->manifests;
  const auto path = fmt::format("{}/redistrib_{}.json", folder, label);
  auto offers = supplier.text(path).and_then([&](const std::string& text) {
    return read_manifest(text, "linux-" + supplier.architecture())
        .map_error([&](const Error& error) {
          return Error{Error::Kind::refused, error.message, public_url(supplier.base) + "/" + path};
        });
  });
  if (!offers) return fail(offers.error());
  const bool is_toolkit = want.component->name == "cuda";
  std::erase_if(*offers, [&](const Offer& offer) {
    return !build_serves(offer.cuda, want.cuda) ||
           !(is_toolkit
                 ? is_selected(supplier.catalog->sources().toolkit, offer.name, want.selection)
                 : offer.name == want.component->name);
  });
  // The earliest manifests hold only parts of the driver.
  if (offers->empty()) return not_offered();
  auto part = supplier.new_part(want, part_source::kNvidia, label);
  if (!is_toolkit) {
    *offers = {std::ranges::max(
        *offers, {}, [&](const Offer& offer) { return build_merit(offer.cuda, want.cuda); })};
    part.cuda = offers->front().cuda;
  }
  return with_archives(part, folder, *offers);
}

Result<Part> find_at_nvidia(const Want& want, Supplier& supplier) {
  for (const auto find : {find_in_manifests, find_in_repositories, find_direct_archive}) {
    if (auto part = find(want, supplier); !is_absent(part)) return part;
  }
  return not_offered();
}

}  // namespace cudamedic
