#include "build/fetch.hpp"

#include <fmt/format.h>

#include "catalog/publishers.hpp"
#include "formats/package_indexes.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "packaging/plan_commands.hpp"
#include "store/download.hpp"
#include "store/unpacker.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

constexpr std::int64_t kLargestClone = std::int64_t{8} << 30;

// A companion's release for the installed torch; the target's own otherwise.
std::string wanted_versions(const BuildTarget& target, const Machine& machine,
                            const Catalog& catalog) {
  const auto* leader = target.recipe == nullptr || target.recipe->follows.empty()
                           ? nullptr
                           : machine.framework(target.recipe->follows);
  if (leader == nullptr || !target.versions.empty()) return target.versions;
  std::string versions;
  for (const auto& release : catalog.releases(target.recipe->name)) {
    const auto need = release.needs.find(leader->framework);
    if (need != release.needs.end() && satisfies(Version(leader->version), need->second))
      versions = "==" + release.versions.back().text();
  }
  return versions;
}

std::string absolute_link(const std::string& page, const std::string& link) {
  if (contains(link, "://")) return link;
  const auto host_end = page.find('/', page.find("://") + 3);
  return page.substr(0, host_end) + normal_path(join_path(page.substr(host_end), link));
}

Result<std::string> fetch_archive_of(const std::string& name, const std::string& versions,
                                     const Downloads& downloads) {
  if (downloads.pip == nullptr)
    return fail(Error::Kind::refused, "a package from PyPI needs a Python; name one with --python");
  const auto folder = downloads.folder + "/sources/" + name;
  const auto index = downloads.is_offline ? std::nullopt : downloads.pip->index();
  if (!index && !downloads.is_offline)
    return fail(Error::Kind::refused,
                fmt::format("pip is set to use no index; name a source archive of {}, its git "
                            "address or a folder",
                            name));
  const auto page = index.value_or("") + "/" + name + "/";
  std::string links;
  for (const auto& file : os::names_in(folder))
    links += file.ends_with(".partial") ? "" : fmt::format("<a href='{}'></a>", file);
  auto html = downloads.is_offline ? links : store::download_text(page, downloads.environment);
  if (!html && html.error().kind != Error::Kind::absent) return html;
  const auto offers = formats::read_source_links(html.value_or(""));
  const auto merit = [](const formats::ListedArtifact& offer) {
    const Version version(offer.version);
    return std::tuple(version.text() == offer.version || contains(offer.version, ".post"),
                      version[0], version[1], version[2], version[3], offer.version);
  };
  const formats::ListedArtifact* best = nullptr;
  for (const auto& offer : offers) {
    if (satisfies(Version(offer.version), versions) &&
        formats::is_plain_relative_path(offer.name) &&
        (best == nullptr || merit(offer) > merit(*best)))
      best = &offer;
  }
  if (best == nullptr && downloads.is_offline) return store::not_cached(name, "build");
  if (best == nullptr)
    return fail(Error::Kind::refused,
                fmt::format("{} has no source archive of {}{}; name its git address or a folder",
                            public_url(index.value_or("")), name, versions));

  auto path = join_path(folder, best->name);
  const Artifact archive{best->name, best->sha256};
  if (downloads.is_offline || (!archive.sha256.empty() && store::is_cached_whole(path, archive)))
    return path;
  std::atomic<std::int64_t> received = 0;
  const std::atomic<bool> is_cancelled = false;
  return os::make_folders(folder)
      .and_then([&] {
        return store::download_archive(absolute_link(page, best->path), archive, path,
                                       downloads.environment, {received, is_cancelled});
      })
      .map([&] { return path; });
}

Result<std::string> unpacked_source(const std::string& path, const Downloads& downloads) {
  return os::sha256_of_file(path).and_then([&](const std::string& hash) -> Result<std::string> {
    auto folder = downloads.folder + "/trees/" + hash.substr(0, 16);
    if (os::path_exists(folder)) return folder;
    return store::unpack_tree(path, store::kSourceTree, folder + ".new")
        .and_then([&] { return os::rename_path(folder + ".new", folder); })
        .map([&] { return folder; });
  });
}

Result<std::string> checked_out(const std::string& url, const std::string& commit,
                                const Downloads& downloads) {
  auto folder = fmt::format("{}/trees/{:016x}", downloads.folder, stable_hash(url + "@" + commit));
  // A branch moves on, and a commit does not.
  if (os::path_exists(folder) && (downloads.is_offline || commit.size() == 40)) return folder;
  if (downloads.is_offline) return store::not_cached(public_url(url), "build");
  const auto fresh = folder + ".new";
  const auto check_size = [&]() -> Result<void> {
    if (os::tree_size(fresh) <= kLargestClone) return {};
    return fail(
        Error::Kind::refused,
        fmt::format("the clone of {} is larger than {}; clone it yourself, and build that folder",
                    public_url(url), size_text(kLargestClone)));
  };
  const auto git = [&](Strings arguments) {
    arguments.insert(arguments.begin(), "git");
    auto result =
        os::run_captured(arguments, downloads.environment,
                         {.on_tick = [&](const os::ChildProcess&) { return check_size(); },
                          .tick = std::chrono::seconds(1)})
            .and_then([&](const os::ProcessResult& end) -> Result<void> {
              if (end.status == 0) return check_size();
              return os::tool_failure("git", replace_all(end.errors, url, public_url(url)));
            });
    if (!result) std::ignore = os::remove_tree(fresh);
    return result;
  };
  return os::remove_tree(fresh)
      .and_then([&] { return os::make_folders(parent_path(fresh)); })
      .and_then([&] { return git({"clone", "--quiet", "--", url, fresh}); })
      .and_then([&] {
        return commit.empty() ? Result<void>()
                              : git({"-C", fresh, "checkout", "--quiet", commit, "--"});
      })
      .and_then([&] {
        return git({"-C", fresh, "submodule", "update", "--quiet", "--init", "--recursive"});
      })
      .and_then([&] { return os::remove_tree(folder); })
      .and_then([&] { return os::rename_path(fresh, folder); })
      .map([&] { return folder; });
}

// Such a package has a wheel for each CUDA, under a name of its own.
Result<Strings> planned_request(const BuildTarget& target, const Machine& machine,
                                const Catalog& catalog) {
  const auto& name = target.recipe->wheel_component;
  resolve::Request request{.requirements = {{name, target.versions}}, .is_runtime_only = true};
  const auto* torch = machine.framework("torch");
  if (torch != nullptr && torch->cuda.known())
    request.requirements.push_back({.name = "cuda",
                                    .versions = fmt::format("=={}.*", torch->cuda.first(2)),
                                    .origin = "the installed torch is for",
                                    .is_fixed = true});
  request.requirements.push_back(
      {.name = "python",
       .versions = fmt::format("=={}.*", machine.python->version.first(2)),
       .origin = machine.python->path + " is",
       .is_real = true,
       .is_fixed = true});
  const auto plan = packaging::plan_stack(request, machine, catalog);
  if (!plan.pip_calls.empty()) return plan.pip_calls.back();
  return fail(
      Error::Kind::refused,
      fmt::format("no wheel of {} fits: {}; `cudamedic plan {} torch` shows a stack that has one",
                  name, join(plan.components.empty() ? plan.reasons : plan.notes, ", and "), name));
}

}  // namespace

Strings Downloads::pip_options() const {
  Strings options = {"--find-links", wheels()};
  if (is_offline) options.emplace_back("--no-index");
  return options;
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
  const auto versions = wanted_versions(target, machine, catalog);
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
  return fetch_archive_of(recipe == nullptr ? target.name : recipe->pypi, versions, downloads)
      .and_then([&](const std::string& path) { return unpacked_source(path, downloads); });
}

Result<Strings> published_request(const BuildTarget& target, const Machine& machine,
                                  const Catalog& catalog) {
  const auto* recipe = target.recipe;
  if (target.kind != BuildTarget::Kind::index || !machine.python ||
      (recipe != nullptr && !recipe->has_wheels))
    return Strings();
  if (recipe != nullptr && !recipe->wheel_component.empty())
    return planned_request(target, machine, catalog);
  // Generic wheels do not use a Jetson's GPU.
  if (machine.platform.jetson) return Strings();
  Strings request = {(recipe == nullptr ? target.name : recipe->name) +
                     wanted_versions(target, machine, catalog)};
  const auto* torch =
      recipe != nullptr && recipe->follows == "torch" ? machine.framework("torch") : nullptr;
  const auto is_on_own_index = [&](const Release& release) {
    return has(release.versions, Version(torch->version)) &&
           release.preferred("cuda") == torch->cuda && !release.is_default;
  };
  if (torch != nullptr && torch->installer != "conda" &&
      any(catalog.releases("torch"), is_on_own_index))
    append(request, {"--index-url", torch_index(cuda_tag(torch->cuda))});
  return request;
}

Result<std::string> fetch_published(const Strings& request, const Downloads& downloads) {
  const auto made = os::make_folders(downloads.wheels());
  const os::TemporaryFolder folder(downloads.folder);
  if (!made || !folder.path()) return fail(made ? folder.path().error() : made.error());
  Strings arguments = {
      "--no-deps", "--only-binary", ":all:", "--dest", *folder.path(), request.at(0)};
  if (request.size() == 3 && request[1] == "--index-url")
    append(arguments, {request[1], request[2]});
  append(arguments, downloads.pip_options());
  TRY(downloads.pip->run("download", arguments));
  const auto names = os::names_in(*folder.path());
  if (names.empty()) return fail(Error::Kind::absent, "pip saved no wheel");
  auto path = join_path(downloads.wheels(), names[0]);
  return os::rename_path(join_path(*folder.path(), names[0]), path).map([&] { return path; });
}

}  // namespace cudamedic::build
