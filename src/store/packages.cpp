#include "store/packages.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "util/ranges.hpp"

namespace cudamedic::store {
namespace {

// libcublas-dev and cuda_cublas are both "cublas".
std::string package_stem(std::string_view package) {
  auto stem = replace_all(package, "_", "-");
  if (stem.ends_with("-dev")) stem.resize(stem.size() - 4);
  if (stem.starts_with("cuda-")) return stem.substr(5);
  return stem.starts_with("lib") ? stem.substr(3) : stem;
}

void keep_newest(std::vector<formats::ListedArtifact>& debs, const formats::ListedArtifact& offer) {
  auto* earlier = first_where(
      debs, [&](const formats::ListedArtifact& other) { return other.name == offer.name; });
  if (earlier == nullptr) debs.push_back(offer);
  if (earlier != nullptr && Version(offer.version) >= Version(earlier->version)) *earlier = offer;
}

DebChoice choose_toolkit_debs(const std::vector<formats::ListedArtifact>& offers,
                              const PartRequest& want, const SourceTable::Toolkit& toolkit) {
  DebChoice choice{.version = want.version.first(2)};
  const auto suffix = fmt::format("-{}-{}", want.version[0], want.version[1]);
  const auto cublas = toolkit.separate_cublas.find(choice.version.text());
  for (const auto& offer : offers) {
    const Version version(offer.version);
    std::string_view name = offer.name;
    if (name == "cuda-toolkit" + suffix)
      choice.version = std::max(choice.version, version, sorts_before);
    if (name.ends_with(suffix)) {
      name.remove_suffix(suffix.size());
    } else if (cublas != toolkit.separate_cublas.end() &&
               (name == "libcublas10" || name == "libcublas-dev") &&
               satisfies(version, cublas->second)) {
      name = before(name, "10");
    } else {
      continue;
    }
    if (is_selected(toolkit, name, want.selection)) keep_newest(choice.debs, offer);
  }
  choice.has_headers = any(choice.debs, [](const formats::ListedArtifact& deb) {
    return deb.name.starts_with("cuda-cudart-dev");
  });
  const bool has_runtime = any(choice.debs, [&](const formats::ListedArtifact& deb) {
    return deb.name == "cuda-cudart" + suffix;
  });
  return has_runtime && want.accepts(choice.version) ? choice : DebChoice();
}

}  // namespace

bool is_selected(const SourceTable::Toolkit& toolkit, std::string_view package,
                 const Selection& selection) {
  const auto stem = package_stem(package);
  if (matches_any(stem, toolkit.never)) return false;
  for (const auto& [name, patterns] : toolkit.extras) {
    if (matches_any(stem, patterns)) return has(selection.extras, name);
  }
  if (selection.is_runtime_only) return has(toolkit.runtime, stem) && !package.ends_with("dev");
  return matches_any(replace_all(package, "_", "-"), toolkit.wanted);
}

DebChoice choose_debs(const std::vector<formats::ListedArtifact>& offers, const PartRequest& want,
                      const SourceTable& sources) {
  const auto& component = *want.component;
  if (component.name == "cuda") return choose_toolkit_debs(offers, want, sources.toolkit);
  const formats::ListedArtifact* lead = nullptr;
  for (const auto& offer : offers) {
    if (!offer.name.starts_with("lib") || !matches_any(offer.name, component.debs) ||
        !want.accepts(Version(offer.version)) || !build_serves(offer.cuda, want.cuda))
      continue;
    const bool is_better =
        lead == nullptr || Version(offer.version) > Version(lead->version) ||
        (Version(offer.version) == Version(lead->version) &&
         build_merit(offer.cuda, want.cuda) > build_merit(lead->cuda, want.cuda));
    if (is_better) lead = &offer;
  }
  if (lead == nullptr) return {};
  DebChoice choice{Version(lead->version), lead->cuda};
  for (const auto& offer : offers) {
    if (offer.version != lead->version || offer.cuda.text() != lead->cuda.text()) continue;
    const bool is_development =
        !want.selection.is_runtime_only && matches_any(offer.name, component.development_debs);
    if (is_development || matches_any(offer.name, component.debs)) keep_newest(choice.debs, offer);
    choice.has_headers = choice.has_headers || is_development;
  }
  return choice;
}

Result<Part> with_archives(Part part, const std::string& folder,
                           const std::vector<formats::ListedArtifact>& offers) {
  for (const auto& offer : offers) {
    if (!formats::is_plain_relative_path(offer.path) || !formats::is_sha256(offer.sha256)) {
      return fail({Error::Kind::refused,
                   fmt::format("it gives {} {}", offer.name,
                               formats::is_sha256(offer.sha256) ? "the unsafe path " + offer.path
                                                                : "no SHA-256 hash"),
                   folder});
    }
    part.archives.push_back({folder + "/" + offer.path, offer.sha256, offer.size});
  }
  part.id = part_id(part);
  return part;
}

}  // namespace cudamedic::store
