#include "build/fetch.hpp"

#include "formats/package_indexes.hpp"
#include "formats/wheel_links.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "resolve/needs.hpp"
#include "store/download.hpp"
#include "store/unpacker.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

constexpr std::int64_t kLargestClone = std::int64_t{8} << 30;

Result<std::string> fetch_archive_of(const std::string& name, const std::string& versions,
                                     const Downloads& downloads) {
  if (downloads.pip == nullptr)
    return fail(Error::Kind::refused, "a package from PyPI needs a Python; name one with --python");
  const auto folder = downloads.folder + "/sources/" + name;
  const auto index = downloads.is_offline ? std::nullopt : downloads.pip->index();
  if (!index && !downloads.is_offline)
    return fail(Error::Kind::refused,
                "pip is set to use no index; name a source archive of {}, its git "
                "address or a folder",
                name);
  const auto page = index.value_or("") + "/" + name + "/";
  std::string links;
  for (const auto& file : os::names_in(folder))
    links += file.ends_with(".partial") ? "" : fmt::format("<a href='{}'></a>", file);
  auto html = downloads.is_offline ? links : store::download_text(page, downloads.environment);
  if (!html && html.error().kind != Error::Kind::absent) return html;
  const auto artifacts = formats::read_source_links(html.value_or(""));
  const auto merit = [](const formats::ListedArtifact& artifact) {
    const Version version(artifact.version);
    return std::tuple(version.text() == artifact.version || contains(artifact.version, ".post"),
                      version[0], version[1], version[2], version[3], artifact.version);
  };
  const formats::ListedArtifact* best = nullptr;
  for (const auto& artifact : artifacts) {
    if (satisfies(Version(artifact.version), versions) &&
        formats::is_plain_relative_path(artifact.name) &&
        (best == nullptr || merit(artifact) > merit(*best)))
      best = &artifact;
  }
  if (best == nullptr && downloads.is_offline) return store::not_cached(name, "build");
  if (best == nullptr)
    return fail(Error::Kind::refused,
                "{} has no source archive of {}{}; name its git address or a folder",
                public_url(index.value_or("")), name, versions);

  auto path = join_path(folder, best->name);
  const Artifact chosen{best->name, best->sha256};
  if (downloads.is_offline || (!chosen.sha256.empty() && store::is_cached_whole(path, chosen)))
    return path;
  std::atomic<std::int64_t> received = 0;
  const std::atomic<bool> is_cancelled = false;
  TRY(os::make_folders(folder));
  TRY(store::download_artifact(formats::absolute_link(page, best->path), chosen, path,
                               downloads.environment, {received, is_cancelled}));
  return path;
}

Result<std::string> unpacked_source(const std::string& path, const Downloads& downloads) {
  const auto hash = TRY(os::sha256_of_file(path));
  auto folder = downloads.folder + "/trees/" + hash.substr(0, 16);
  if (os::path_exists(folder)) return folder;
  TRY(store::unpack_tree(path, store::kSourceTree, folder + ".new"));
  TRY(os::rename_path(folder + ".new", folder));
  return folder;
}

Result<std::string> checked_out(const std::string& url, const std::string& commit,
                                const Downloads& downloads) {
  auto folder = fmt::format("{}/trees/{:016x}", downloads.folder, stable_hash(url + "@" + commit));
  // A branch can change, so only the checkout of a full commit hash is reused.
  if (os::path_exists(folder) && (downloads.is_offline || commit.size() == 40)) return folder;
  if (downloads.is_offline) return store::not_cached(public_url(url), "build");
  const auto fresh = folder + ".new";
  const auto check_size = [&]() -> Result<void> {
    if (os::tree_size(fresh) <= kLargestClone) return {};
    return fail(Error::Kind::refused,
                "the clone of {} is larger than {}; clone it yourself, and build that folder",
                public_url(url), size_text(kLargestClone));
  };
  const os::ProcessOptions limits{.on_tick = [&](const os::ChildProcess&) { return check_size(); },
                                  .tick = std::chrono::seconds(1)};
  const auto git = [&](Strings arguments) -> Result<void> {
    arguments.insert(arguments.begin(), "git");
    const auto end = TRY(os::run_captured(arguments, downloads.environment, limits));
    if (end.status == 0) return check_size();
    return os::tool_failure("git", replace_all(end.errors, url, public_url(url)));
  };
  const auto clone = [&]() -> Result<void> {
    TRY(git({"clone", "--quiet", "--", url, fresh}));
    if (!commit.empty()) TRY(git({"-C", fresh, "checkout", "--quiet", commit, "--"}));
    return git({"-C", fresh, "submodule", "update", "--quiet", "--init", "--recursive"});
  };
  TRY(os::remove_tree(fresh));
  TRY(os::make_folders(parent_path(fresh)));
  if (const auto cloned = clone(); !cloned) {
    std::ignore = os::remove_tree(fresh);
    return fail(cloned.error());
  }
  TRY(os::remove_tree(folder));
  return os::rename_path(fresh, folder).map([&] { return folder; });
}

}  // namespace

Strings Downloads::pip_options() const {
  Strings options = {"--find-links", wheels()};
  for (const auto& link : find_links) {
    if (!contains(link, "://")) append(options, {"--find-links", os::absolute_path(link)});
  }
  if (is_offline) options.emplace_back("--no-index");
  return options;
}

std::string required_versions(const BuildTarget& target, const Machine& machine,
                              const Catalog& catalog) {
  const auto* leader = target.recipe == nullptr || target.recipe->follows.empty()
                           ? nullptr
                           : machine.framework(target.recipe->follows);
  if (leader == nullptr || !target.versions.empty()) return target.versions;
  const auto version = resolve::companion_version(catalog, target.recipe->name,
                                                  {leader->framework, Version(leader->version)});
  return version.known() ? "==" + version.text() : "";
}

Result<std::string> fetch_source(const BuildTarget& target, const Machine& machine,
                                 const Catalog& catalog, const Downloads& downloads) {
  using Kind = BuildTarget::Kind;
  if (target.kind == Kind::folder) return target.location;
  if (target.kind == Kind::git) return checked_out(target.location, target.commit, downloads);
  if (target.kind == Kind::archive) {
    return unpacked_source(target.location, downloads).map_error([](Error error) {
      if (error.code == Error::Code::damaged_archive) error.kind = Error::Kind::invalid;
      return error;
    });
  }
  const auto versions = required_versions(target, machine, catalog);
  const auto* recipe = target.recipe;
  if (recipe != nullptr && recipe->pypi.empty()) {
    const auto version = find_version(versions, 1);
    const bool needs_version = contains(recipe->tag, "{version}");
    return checked_out(recipe->git,
                       needs_version && !version.known()
                           ? ""
                           : replace_all(recipe->tag, "{version}", version.text()),
                       downloads);
  }
  const auto path =
      TRY(fetch_archive_of(recipe == nullptr ? target.name : recipe->pypi, versions, downloads));
  return unpacked_source(path, downloads);
}

}  // namespace cudamedic::build
