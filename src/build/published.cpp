#include "build/published.hpp"

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "formats/package_indexes.hpp"
#include "os/files.hpp"
#include "os/http.hpp"
#include "os/reader.hpp"
#include "packaging/plan_commands.hpp"
#include "store/download.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

using formats::PackageLink;
using PackageLinks = std::vector<PackageLink>;

// A maker's host is often behind a firewall, and the source can be compiled without it.
constexpr int kMakersSeconds = 5;
constexpr std::size_t kLongestPage = 64U << 20U;
// A maker's newest releases may have dropped an old torch. Each that is tried takes a request.
constexpr std::size_t kMostReleases = 12;

// For a package that publishes a differently named wheel for each CUDA release.
Result<Strings> planned_request(const BuildTarget& target, const Machine& machine,
                                const Catalog& catalog) {
  const auto& name = target.recipe->wheel_component;
  resolve::Request request{.requirements = {{name, target.versions}}, .is_runtime_only = true};
  const auto* torch = machine.framework("torch");
  if (torch != nullptr && torch->cuda.known())
    request.requirements.push_back({.name = "cuda",
                                    .versions = series_range(torch->cuda.first(2)),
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
  return fail(Error::Kind::refused,
              "no wheel of {} fits: {}; `cudamedic plan {} torch` shows a stack that has one", name,
              join(plan.components.empty() ? plan.reasons : plan.notes, ", and "), name);
}

// What to ask pip for.
Result<Strings> index_request(const BuildTarget& target, const Machine& machine,
                              const Catalog& catalog) {
  const auto* recipe = target.recipe;
  if (recipe != nullptr && !recipe->wheel_component.empty())
    return planned_request(target, machine, catalog);
  Strings request = {(recipe == nullptr ? target.name : recipe->name) +
                     required_versions(target, machine, catalog)};
  const auto* torch =
      recipe != nullptr && recipe->follows == "torch" ? machine.framework("torch") : nullptr;
  const auto* build = torch == nullptr || !torch->cuda.known()
                          ? nullptr
                          : find_release(catalog, "torch", Version(torch->version), torch->cuda);
  if (build != nullptr && !build->is_default && torch->installer != "conda")
    append(request, {"--index-url", torch_index(cuda_tag(torch->cuda))});
  return request;
}

// False where the recipe shows that no wheel could work, so that the reason is given at once.
bool may_take_wheel(const Recipe& recipe, const Machine& machine) {
  if (!recipe.wheel_component.empty()) return true;
  const auto* torch = machine.framework("torch");
  const auto is_too_old = [&](const Gpu* gpu) {
    return gpu->sm != 0 && gpu->sm < recipe.lowest_sm;
  };
  const bool needs_torch = recipe.goal.empty();
  return recipe.goal != "cutorch" && (!needs_torch || (torch != nullptr && torch->uses_cuda())) &&
         !any(machine.visible_gpus(), is_too_old);
}

bool is_remote(std::string_view address) { return matches_any(address, {"http://*", "https://*"}); }

// A web address as it is, and anything else as an absolute path.
std::string place_address(const std::string& given) {
  if (is_remote(given)) return given;
  return os::absolute_path(given.starts_with("file://") ? percent_decoded(given.substr(7)) : given);
}

std::string project_page(std::string_view index, const std::string& name) {
  while (index.ends_with('/')) index.remove_suffix(1);
  return fmt::format("{}/{}/", index, name);
}

Result<void> add_users_places(WheelSearch& search, const Downloads& downloads) {
  const auto& settings = downloads.pip->places();
  Strings addresses;
  for (const auto& link : downloads.find_links) {
    const auto address = place_address(link);
    if (!is_remote(address) && !os::path_exists(address))
      return fail("--find-links {}: no such file or folder", public_url(link));
    add_once(addresses, address);
  }
  for (const auto& link : settings.find_links) add_once(addresses, place_address(link));
  for (const auto& index : settings.uses_index ? settings.extra_indexes : Strings())
    add_once(addresses, place_address(project_page(index, search.name)));
  for (const auto& address : addresses) {
    const WheelPlace place{.address = address};
    // A folder is read at once, so that a build that has to compile is known to from the start.
    if (is_remote(address) ||
        !list_wheels(place, search, downloads).value_or(PackageLinks()).empty())
      search.places.push_back(place);
  }
  return {};
}

void add_listed_places(WheelSearch& search, const Catalog& catalog, const Downloads& downloads) {
  const bool may_ask_maker = downloads.is_offline || downloads.pip->places().uses_index;
  for (const auto& entry : catalog.wheel_places()) {
    const bool is_makers = entry.third_party.empty();
    if (!has(entry.packages, search.name) || !satisfies(search.needs.torch, entry.torch) ||
        (is_makers && !may_ask_maker))
      continue;
    for (const auto& pattern : entry.addresses) {
      for (const auto& filled : filled_addresses(pattern, search.name, search.needs)) {
        const auto address = place_address(filled);
        if (has_with(search.places, &WheelPlace::address, address)) continue;
        (is_makers ? search.places : search.third_parties)
            .push_back({is_makers ? WheelPlace::Kind::maker : WheelPlace::Kind::third_party,
                        address, entry.versions, entry.third_party});
      }
    }
  }
}

// Each place has its own, since makers give one name to the wheels for different torches.
std::string cache_of_place(const WheelPlace& place, const Downloads& downloads) {
  return fmt::format("{}/published/{:016x}", downloads.folder,
                     stable_hash(public_url(place.address)));
}

// One try, since the next place may have the wheel.
Result<void> ask_once(const std::string& url, const WheelPlace& place, os::Environment environment,
                      const os::BodySink& sink) {
  if (place.kind == WheelPlace::Kind::maker && !environment.has("CUDAMEDIC_STALL_SECONDS"))
    environment.assign("CUDAMEDIC_STALL_SECONDS", std::to_string(kMakersSeconds));
  return os::http_get(url, 0, environment, sink);
}

Result<PackageLinks> links_on_page(const WheelPlace& place, const Downloads& downloads) {
  std::string html;
  const auto keep = [&](std::int64_t /*position*/, std::string_view bytes) -> Result<void> {
    html += bytes;
    if (html.size() <= kLongestPage) return {};
    return fail(Error::Kind::refused, "its page is longer than {} MiB", kLongestPage >> 20U);
  };
  TRY(ask_once(place.address, place, downloads.environment, keep));
  auto links = formats::read_package_links(html);
  for (auto& link : links) link.address = formats::absolute_link(place.address, link.address);
  // A web page must not name a file of this machine.
  std::erase_if(links, [](const PackageLink& link) { return !is_remote(link.address); });
  return links;
}

// The wheels in a folder, those that a saved page lists, or the one that `path` is.
PackageLinks links_on_disk(const std::string& path, const Downloads& downloads) {
  if (path.ends_with(".whl")) return {{file_name(path), path}};
  const auto page = os::folder_exists(path) ? join_path(path, "index.html") : path;
  auto links = formats::read_package_links(os::live_reader().text(page));
  for (auto& link : links) {
    link.address = place_address(
        formats::absolute_link("file://" + percent_encoded(parent_path(page)), link.address));
  }
  std::erase_if(links, [&](const PackageLink& link) {
    return downloads.is_offline && is_remote(link.address);
  });
  for (const auto& name : os::names_in(path)) {
    if (!has_with(links, &PackageLink::file, name)) links.push_back({name, join_path(path, name)});
  }
  return links;
}

// The package's versions: those that its index has a source archive of, and the one asked for.
Strings known_versions(const WheelSearch& search, const Downloads& downloads) {
  Strings versions;
  if (names_one_version(search.versions) && !contains(search.versions, "*"))
    return {std::string(trim(search.versions, "= "))};
  const auto page = project_page(downloads.pip->places().index, search.name);
  for (const auto& source :
       formats::read_source_links(store::download_text(page, downloads.environment).value_or("")))
    add_once(versions, source.version);
  return versions;
}

// A release's files cannot be listed, so this asks for the name that each version's would have.
Result<PackageLinks> newest_release(const WheelPlace& place, const WheelSearch& search,
                                    const std::string& versions, const Downloads& downloads) {
  PackageLinks guesses;
  for (const auto& version : known_versions(search, downloads)) {
    const auto address = replace_all(place.address, "{version}", version);
    guesses.push_back({percent_decoded(file_name(address)), address});
  }
  guesses = suitable_wheels(std::move(guesses), search.name, versions, search.needs);
  guesses.resize(std::min(guesses.size(), kMostReleases));
  for (const auto& guess : guesses) {
    bool is_served = !is_remote(guess.address) && os::path_exists(guess.address);
    const auto hang_up = [&](std::int64_t /*position*/, std::string_view) -> Result<void> {
      is_served = true;
      return fail("enough");
    };
    const auto answer = is_remote(guess.address)
                            ? ask_once(guess.address, place, downloads.environment, hang_up)
                            : Result<void>();
    if (is_served) return PackageLinks{guess};
    if (!answer && !is_absent(answer)) return fail(answer.error());
  }
  return PackageLinks();
}

// Those of pip's `places` that lead to an `unread` address, as the value of one of its variables.
std::string unread_places(const Strings& places, const Strings& unread) {
  // pip ignores a variable that is empty, and would then read its own files.
  std::string value = " ";
  for (const auto& place : places) {
    if (any(unread, [&](const std::string& address) { return address.starts_with(place); }))
      value += place + " ";
  }
  return value;
}

}  // namespace

std::string WheelPlace::title() const {
  if (kind == Kind::index) return "the index";
  return is_remote(address) ? std::string(before(after(public_url(address), "://"), "/")) : address;
}

Result<WheelSearch> plan_wheel_search(const BuildTarget& target, const Machine& machine,
                                      const Catalog& catalog, const Downloads& downloads) {
  const auto* recipe = target.recipe;
  if (target.kind != BuildTarget::Kind::index || !machine.python ||
      (recipe != nullptr && !may_take_wheel(*recipe, machine)))
    return WheelSearch();
  WheelSearch search{.pip_request = TRY(index_request(target, machine, catalog)),
                     .needs = wheel_needs(machine)};
  const auto wanted = PackageRequirement::parse(search.pip_request.at(0));
  search.name = wanted ? wanted->name : target.name;
  search.versions = wanted ? wanted->specifiers : target.versions;
  TRY(add_users_places(search, downloads));
  // Generic wheels do not use a Jetson's GPU.
  if (machine.platform.jetson && (recipe == nullptr || recipe->wheel_component.empty()))
    return search;
  if (recipe == nullptr || recipe->has_wheels)
    search.places.push_back({.kind = WheelPlace::Kind::index});
  if (search.needs.cuda.known()) add_listed_places(search, catalog, downloads);
  return search;
}

Result<PackageLinks> list_wheels(const WheelPlace& place, const WheelSearch& search,
                                 const Downloads& downloads) {
  const auto versions = std::string(trim(search.versions + "," + place.versions, ","));
  const auto& address = place.address;
  const bool is_release = contains(address, "{version}");
  PackageLinks links;
  if (downloads.is_offline && (is_release || is_remote(address))) {
    links = links_on_disk(cache_of_place(place, downloads), downloads);
  } else if (is_release) {
    return newest_release(place, search, versions, downloads);
  } else if (!is_remote(address)) {
    links = links_on_disk(address, downloads);
  } else if (address.ends_with(".whl")) {
    links = {{percent_decoded(file_name(address)), address}};
  } else {
    links = TRY(links_on_page(place, downloads));
  }
  return suitable_wheels(std::move(links), search.name, versions, search.needs);
}

Result<std::string> fetch_listed(const PackageLink& wheel, const WheelPlace& place,
                                 const Downloads& downloads) {
  auto path = join_path(cache_of_place(place, downloads), wheel.file);
  const Artifact artifact{wheel.file, wheel.sha256};
  // A user may well publish another build under the same name.
  const bool is_lasting = !wheel.sha256.empty() || place.kind == WheelPlace::Kind::maker;
  if (wheel.address == path || (is_lasting && store::is_cached_whole(path, artifact))) return path;
  TRY(os::make_folders(parent_path(path)));
  if (is_remote(wheel.address)) {
    std::atomic<std::int64_t> received = 0;
    const std::atomic<bool> is_cancelled = false;
    TRY(store::download_artifact(wheel.address, artifact, path, downloads.environment,
                                 {received, is_cancelled}));
  } else {
    TRY(store::check_hash(wheel.address, artifact));
    TRY(os::copy_file_to(wheel.address, path));
  }
  return path;
}

Result<std::string> fetch_from_index(const WheelSearch& search, const Strings& unread,
                                     const Downloads& downloads) {
  TRY(os::make_folders(downloads.wheels()));
  const os::TemporaryFolder work(downloads.folder);
  const auto folder = TRY(work.path());
  const auto& request = search.pip_request;
  const auto& settings = downloads.pip->places();
  Strings arguments = {"--no-deps", "--only-binary", ":all:",        "--dest",
                       folder,      request.at(0),   "--find-links", downloads.wheels()};
  if (request.size() == 3 && request[1] == "--index-url")
    append(arguments, {request[1], request[2]});
  if (downloads.is_offline || !settings.uses_index) arguments.emplace_back("--no-index");
  // pip would prefer a newer wheel of another place, although that has been found not to fit.
  auto environment = downloads.environment;
  environment.assign("PIP_INDEX_URL", settings.index);
  environment.assign("PIP_EXTRA_INDEX_URL", unread_places(settings.extra_indexes, unread));
  environment.assign("PIP_FIND_LINKS", unread_places(settings.find_links, unread));
  TRY(Pip(downloads.pip->python(), environment).run("download", arguments));
  const auto names = os::names_in(folder);
  if (names.empty()) return fail(Error::Kind::absent, "pip saved no wheel");
  auto path = join_path(downloads.wheels(), names[0]);
  return os::rename_path(join_path(folder, names[0]), path).map([&] { return path; });
}

}  // namespace cudamedic::build
