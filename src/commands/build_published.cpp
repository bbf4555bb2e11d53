#include "commands/build_published.hpp"

#include "catalog/library_names.hpp"
#include "formats/package_records.hpp"
#include "os/files.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

using build::WheelPlace;

// Of one place's wheels, each of which may be hundreds of megabytes.
constexpr std::size_t kMostWheelsTried = 3;

void name_third_parties(const BuildRequest& request, const build::WheelSearch& search,
                        Reporter& reporter) {
  for (const auto& place : search.third_parties) {
    reporter.note(
        fmt::format("{}, a third party, may have a wheel. If you trust it:", place.owner));
    Strings command = {"cudamedic", "build", request.target.name + request.target.versions,
                       "--find-links", place.address};
    const auto& machine = request.options.machine;
    if (!machine.python.empty()) append(command, {"--python", machine.python});
    if (!machine.assume.gpu.empty()) append(command, {"--gpu", machine.assume.gpu});
    reporter.suggest_command(shell_words(command));
  }
}

// A CUDA library that the wheel needs, that the machine lacks, and that no dependency may bring.
// So a wheel shows that it was built for another CUDA than torch's.
std::string foreign_library(const build::ProductCheck& check, const BuildRequest& request) {
  const auto may_bring_it = [](const PackageRequirement& requirement) {
    return matches_any(requirement.name, {"nvidia-*", "cuda-*", "*-cu[0-9]*", "tensorrt*"});
  };
  if (!check.uses_torch || any(formats::read_requires_dist(check.metadata), may_bring_it))
    return "";
  for (const auto& [name, module] : check.missing_libraries) {
    if (library_of_file(request.catalog, name) != nullptr &&
        !has_with(request.machine.libraries, &Library::soname, name))
      return name;
  }
  return "";
}

// Goes through the places of one search. It reports each miss, and goes on.
class WheelFinder {
 public:
  WheelFinder(const BuildRequest& request, const build::WheelSearch& search, Reporter& reporter)
      : request_(request), search_(search), reporter_(reporter) {}

  // Fails with the index's reason, if it was asked.
  Result<PublishedWheel> find() {
    Result<PublishedWheel> of_index = fail(Error::Kind::absent, "none is published");
    for (const auto& place : search_.places) {
      if (place.kind == WheelPlace::Kind::index) {
        of_index = try_index();
        // A pure Python wheel compiles at its first use, which its maker's own wheel spares.
        if (of_index && !of_index->check.gpu_code.empty()) return accept(*of_index, place);
      } else if (const auto found = try_place(place)) {
        return accept(*found, place);
      }
    }
    if (of_index) return accept(*of_index, {.kind = WheelPlace::Kind::index});
    std::erase_if(empty_handed_, [&](const std::string& title) { return has(tried_, title); });
    if (!empty_handed_.empty())
      reporter_.status("Wheel", "none for this stack at " + join_as_prose(empty_handed_));
    return of_index;
  }

  // Whether the package has no source to compile.
  [[nodiscard]] bool is_only_way() const {
    return request_.target.recipe != nullptr && !request_.target.recipe->wheel_component.empty();
  }

 private:
  PublishedWheel accept(PublishedWheel wheel, const WheelPlace& place) {
    reporter_.status(
        "Wheel", fmt::format("{} from {} fits", file_name(wheel.outcome.product), place.title()));
    const auto& asked = search_.pip_request;
    if (!has(asked, "--index-url")) wheel.more_requirements.assign(asked.begin() + 1, asked.end());
    return wheel;
  }

  [[nodiscard]] Result<PublishedWheel> checked(const std::string& wheel) const {
    const os::TemporaryFolder work(request_.downloads.folder);
    const auto folder = TRY(work.path());
    // A pure Python wheel compiles its kernels at run time, or has none.
    const bool needs_gpu_code = request_.target.recipe != nullptr || !wheel.ends_with("-any.whl");
    const auto check = build::check_product(wheel, folder, needs_gpu_code, request_.machine,
                                            request_.environment, request_.catalog);
    const auto refuse = [&](const std::string& why) {
      return fail(Error::Kind::refused, "{} does not fit: {}", file_name(wheel), why);
    };
    if (!check) {
      std::ignore = os::remove_tree(wheel);
      return refuse(check.error().message);
    }
    if (const auto& fault = check->fault)
      return refuse(
          (fault->id == "framework-cpu-only" ? "it is for the CPU" : fault->message.text()) +
          (fault->evidence.empty() ? "" : "; " + fault->evidence[0].text()));
    if (const auto library = foreign_library(*check, request_); !library.empty())
      return refuse("it needs " + library + ", which is not installed");
    return PublishedWheel{{.route = "published", .product = wheel}, *check};
  }

  Result<PublishedWheel> try_index() {
    auto wheel = build::fetch_from_index(search_, unread_, request_.downloads)
                     .and_then([&](const std::string& path) { return checked(path); });
    if (is_absent(wheel)) add_once(empty_handed_, "the index");
    if (wheel || is_absent(wheel) || is_only_way()) return wheel;
    reporter_.status("Wheel", wheel.error().message);
    for (const auto line : lines(wheel.error().output)) reporter_.status("", std::string(line));
    return wheel;
  }

  std::optional<PublishedWheel> try_place(const WheelPlace& place) {
    if (has(silent_hosts_, place.title())) return std::nullopt;
    const auto listed = build::list_wheels(place, search_, request_.downloads);
    if (!listed && !is_absent(listed)) {
      unread_.push_back(place.address);
      if (listed.error().kind == Error::Kind::unavailable) silent_hosts_.push_back(place.title());
      reporter_.status("Wheel",
                       fmt::format("{} is skipped: {}", place.title(), listed.error().message));
      return std::nullopt;
    }
    auto links = listed.value_or(std::vector<formats::PackageLink>());
    add_once(links.empty() ? empty_handed_ : tried_, place.title());
    links.resize(std::min(links.size(), kMostWheelsTried));
    for (const auto& link : links) {
      const auto path = build::fetch_listed(link, place, request_.downloads);
      if (!path) {
        reporter_.status("Wheel", fmt::format("{} could not be fetched from {}: {}", link.file,
                                              place.title(), path.error().message));
        if (path.error().kind != Error::Kind::unavailable) continue;
        silent_hosts_.push_back(place.title());
        break;
      }
      const auto wheel = checked(*path);
      if (wheel) return *wheel;
      reporter_.status("Wheel", wheel.error().message);
    }
    return std::nullopt;
  }

  const BuildRequest& request_;
  const build::WheelSearch& search_;
  Reporter& reporter_;
  Strings unread_;                               // Addresses.
  Strings silent_hosts_, empty_handed_, tried_;  // Titles.
};

}  // namespace

Result<build::WheelSearch> plan_wheels(const BuildRequest& request, Reporter& reporter) {
  if (request.options.is_from_source) return build::WheelSearch();
  auto search = TRY(build::plan_wheel_search(request.target, request.machine, request.catalog,
                                             request.downloads));
  if (search.places.empty()) name_third_parties(request, search, reporter);
  return search;
}

void propose_wheels(const build::WheelSearch& search, Reporter& reporter) {
  Strings titles;
  for (const auto& place : search.places) add_once(titles, place.title());
  if (!titles.empty())
    reporter.status("Wheel", fmt::format("{}, if one is published that fits; it looks at {}",
                                         search.pip_request.front(), join_as_prose(titles)));
}

Result<std::optional<PublishedWheel>> fetch_wheel(const BuildRequest& request,
                                                  const build::WheelSearch& search,
                                                  Reporter& reporter) {
  WheelFinder finder(request, search, reporter);
  auto found = finder.find();
  if (found) return *found;
  if (finder.is_only_way()) {
    if (is_absent(found)) found.error().kind = Error::Kind::refused;
    return fail(found.error());
  }
  name_third_parties(request, search, reporter);
  return std::nullopt;
}

}  // namespace cudamedic::commands
