#include "setup/package_index.hpp"

#include "build/wheel_choice.hpp"
#include "formats/package_indexes.hpp"
#include "os/files.hpp"
#include "store/download.hpp"
#include "util/path.hpp"
#include "version/package_version.hpp"

namespace cudamedic::setup {

PackageIndex::PackageIndex(const Context& context) : context_(context) {
  if (context.is_offline()) pages_ = {context.downloads.wheels()};
  if (context.is_offline() || !context.sources.allows(part_source::kPypi)) return;
  const auto uv = build::places_of_uv(context.environment);
  const auto pip = build::places_of_pip(context.environment);
  const auto& main = uv.index.empty() ? pip.index : uv.index;
  indexes_ = {main.empty() ? kPypiIndex : main};
  for (const auto* more : {&uv.extra_indexes, &pip.extra_indexes, &context.indexes}) {
    for (const auto& index : *more) add_once(indexes_, index);
  }
  if (!uv.uses_index || !pip.uses_index) indexes_.clear();
  for (const auto* more : {&uv.find_links, &pip.find_links, &context.find_links})
    append(pages_, *more);
}

const Result<PackageIndex::Links>& PackageIndex::page(const std::string& address) {
  if (const auto found = read_.find(address); found != read_.end()) return found->second;
  Links links;
  if (matches_any(address, {"http://*", "https://*"})) {
    const auto text = store::download_text(address, context_.environment,
                                           "application/vnd.pypi.simple.v1+json, text/html;q=0.1");
    if (!text && !is_absent(text)) return read_.emplace(address, fail(text.error())).first->second;
    links = formats::read_package_links(text.value_or(""));
    for (auto& link : links) link.address = formats::absolute_link(address, link.address);
  } else {
    const auto folder = os::absolute_path(
        address.starts_with("file://") ? percent_decoded(address.substr(7)) : address);
    links = formats::read_package_links(os::live_reader().optional_text(folder + "/index.html"));
    for (auto& link : links)
      link.address = normal_path(join_path(folder, percent_decoded(link.address)));
    for (const auto& name : links.empty() ? os::names_in(folder) : Strings())
      links.push_back({name, join_path(folder, name)});
  }
  return read_.emplace(address, std::move(links)).first->second;
}

Result<PackageIndex::Links> PackageIndex::links(const std::string& name, const std::string& index) {
  auto addresses = index.empty() ? pages_ : Strings();
  for (auto base : index.empty() ? indexes_ : Strings{index}) {
    while (base.ends_with('/')) base.pop_back();
    addresses.push_back(fmt::format("{}/{}/", base, name));
  }
  Links all;
  for (const auto& address : addresses) {
    const auto& listed = page(address);
    if (!listed) return listed;
    for (const auto& link : *listed) {
      if (!formats::version_in_file_name(link.file, name).empty()) all.push_back(link);
    }
  }
  return all;
}

PackageIndex::Links PackageIndex::suitable(Links all, const std::string& name,
                                           const std::string& specifiers,
                                           const Version& python) const {
  const auto& platform = context_.machine.platform;
  return build::suitable_wheels(std::move(all), name, specifiers,
                                {.python = Version::of({python[0], python[1], 99}),
                                 .processor = platform.architecture,
                                 .glibc = platform.glibc});
}

Result<std::vector<IndexRelease>> PackageIndex::releases(const std::string& name,
                                                         const Version& python) {
  const auto all = TRY(links(name));
  std::map<PackageVersion, IndexRelease> found;
  const auto release_of = [&](const formats::PackageLink& link) -> IndexRelease& {
    const auto version = formats::version_in_file_name(link.file, name);
    auto& release = found[PackageVersion::parse(version).value_or(PackageVersion())];
    release.version = version;
    return release;
  };
  for (const auto& link : all) {
    auto& release = release_of(link);
    release.is_compiled |= link.file.ends_with(".whl") && !link.file.ends_with("-any.whl");
    if (link.file.ends_with(".whl") ||
        !satisfies(Version::of({python[0], python[1], 99}), link.requires_python))
      continue;
    release.source = link;
    release.uploaded = link.uploaded;
  }
  for (const auto& link : suitable(all, name, "", python)) {
    auto& release = release_of(link);
    release.uploaded =
        release.has_wheel ? std::min(release.uploaded, link.uploaded) : link.uploaded;
    release.has_wheel = true;
  }
  const bool has_final = any(found, [](const auto& entry) { return !entry.first.is_prerelease(); });
  std::vector<IndexRelease> sorted;
  for (auto& [version, release] : found) {
    if (!has_final || !version.is_prerelease()) sorted.push_back(std::move(release));
  }
  return sorted;
}

Result<formats::PackageLink> PackageIndex::source_archive(const std::string& name,
                                                          const std::string& version) {
  for (const auto& link : TRY(links(name))) {
    if (!link.file.ends_with(".whl") &&
        satisfies(std::string_view(formats::version_in_file_name(link.file, name)), "==" + version))
      return link;
  }
  return fail(Error::Kind::absent, "no index lists a source archive of {} {}", name, version);
}

Result<formats::PackageLink> PackageIndex::wheel(const std::string& name,
                                                 const std::string& specifiers,
                                                 const Version& python, const std::string& index) {
  const auto found = suitable(TRY(links(name, index)), name, specifiers, python);
  if (!found.empty()) return found[0];
  return fail(Error::Kind::absent, "{} has no wheel of {}{} for Python {}",
              index.empty() ? "the index" : public_url(index), name, specifiers, python.first(2));
}

Result<std::string> fetch_file(const formats::PackageLink& link, const std::string& folder,
                               const Context& context) {
  if (!formats::is_plain_relative_path(link.file) || contains(link.file, "/"))
    return fail(Error::Kind::refused, "'{}' is not a file's name", link.file);
  auto path = join_path(folder, link.file);
  const Artifact artifact{link.file, link.sha256};
  if ((!link.sha256.empty() || context.is_offline()) && store::is_cached_whole(path, artifact))
    return path;
  TRY(os::make_folders(folder));
  if (link.address.starts_with('/')) {
    TRY(store::check_hash(link.address, artifact));
    if (link.address != path) TRY(os::copy_file_to(link.address, path));
    return path;
  }
  if (context.is_offline()) return store::not_cached(link.file, "setup");
  std::atomic<std::int64_t> received = 0;
  const std::atomic<bool> is_cancelled = false;
  TRY(store::download_artifact(link.address, artifact, path, context.environment,
                               {received, is_cancelled}));
  return path;
}

}  // namespace cudamedic::setup
