#include "cli/request.hpp"

#include "catalog/project_file.hpp"
#include "cli/pin_files.hpp"
#include "cli/project.hpp"
#include "util/path.hpp"

namespace cudamedic {
namespace {

bool names_a_path(const std::string& spec) {
  return contains(spec, "/") || spec == "." || matches_any(spec, {"*.txt", "*.y*ml", "*.in"}) ||
         is_other_project_file(spec);
}

Result<void> add_specs(Request& request, Strings specs, const std::string& origin,
                       const Machine& machine, const Catalog& catalog) {
  // A profile's needs depend on whether it is for a Jetson.
  std::ranges::stable_partition(
      specs, [](const std::string& spec) { return lower_case(spec).starts_with("jetpack"); });
  // Which of a file's pins apply depends on the Python that is asked for.
  std::ranges::stable_partition(specs, [](const std::string& spec) { return !names_a_path(spec); });
  Result<void> result;
  for (const auto& spec : specs) {
    const bool is_path = origin.empty() && names_a_path(spec);
    if (!is_path)
      result = result.and_then(
          [&] { return add_spec(request, spec, origin, machine.platform, catalog); });
    if (is_path && matches_any(spec, {"*.deb", "*.tgz", "*.t?z", "*.tar*"}))
      return fail(spec + ": name an archive with --file");
    if (is_path)
      result = result.and_then([&] { return add_pin_file(request, spec, machine, catalog); });
  }
  return result;
}

Result<void> add_project(Order& order, const Machine& machine, const Catalog& catalog) {
  auto& request = order.request;
  const auto& project = *order.project;
  if (request.source.empty()) request.source = project.source;
  request.extends_default = false;
  auto added = add_specs(request, project.lock ? project.lock->specs : project.needs,
                         std::string(project.lock ? kLockFile : kProjectFile), machine, catalog);
  for (auto& wish : request.wishes) wish.is_real = project.lock.has_value();
  if (request.wish("cuda") == nullptr) request.wishes.push_back({"cuda"});
  if (project.has_foreign_lock)
    request.notes.emplace_back(
        "the lock file is for another architecture, so it is neither used nor changed");
  return added;
}

Result<void> add_given_files(Order& order, const Strings& paths, const Catalog& catalog) {
  for (const auto& path : paths) {
    auto added = order.files.add(absolute_path(path), catalog);
    if (!added) return added;
  }
  const auto parts = order.files.parts(catalog);
  if (!paths.empty() && parts.empty())
    return fail("--file: these hold only headers; add the package with the library itself");
  for (const auto& part : parts) {
    if (part.is_extra || (order.project && order.project->lock)) continue;
    order.request.wishes.push_back(
        {part.name, "==" + part.version.text() + ".*", "--file", part.cuda, true});
  }
  return {};
}

}  // namespace

Strings planning_flags(const Options& options) {
  Strings flags;
  for (const auto& [name, value] : {std::pair{"--gpu", options.gpu},
                                    {"--driver", options.driver},
                                    {"--python", options.python},
                                    {"--root", options.root},
                                    {"--target", options.target_snapshot},
                                    {"--source", options.source}}) {
    if (!value.empty()) append(flags, {name, value});
  }
  if (options.system) flags.emplace_back("--system");
  return flags;
}

bool is_acceptable(const StackPlan& plan, Invocation& invocation) {
  if (plan.pieces.empty()) {
    invocation.failure = "no stack meets this request: " + join(plan.reasons, ", and ");
  } else if (invocation.options.strict && !plan.left_out.empty()) {
    invocation.failure =
        "with --strict nothing may be left out, and " + plan.left_out[0].name + " is";
    invocation.side.paragraph("cudamedic: ", invocation.failure, 2, Tone::bad);
  }
  return invocation.failure.empty();
}

Result<Order> read_order(Invocation& invocation, const Machine& machine) {
  const auto& options = invocation.options;
  const auto& catalog = invocation.catalog;
  Order order{.request = {.source = options.source,
                          .makes_environment = !options.environment_folder.empty(),
                          .is_runtime_only = options.runtime_only,
                          .is_for_system = options.system,
                          .extends_default = !options.saves}};
  auto& request = order.request;
  if (const auto& jetson = machine.platform.jetson) {
    request.jetpack = first_where(catalog.drivers().jetpacks,
                                  [&](const auto& row) { return row.version == jetson->jetpack; });
  }
  auto specs = options.arguments;
  if (!options.goal.empty()) specs.push_back(options.goal);
  auto result = add_specs(request, specs, "", machine, catalog);
  for (const auto& path : options.pin_files)
    result = result.and_then([&] { return add_pin_file(request, path, machine, catalog); });

  if (result && specs.empty() && options.pin_files.empty()) {
    std::vector<Unchecked> skipped;
    const auto project = find_project(machine.platform, catalog, skipped);
    for (const auto& [path, reason] : skipped)
      request.notes.push_back(fmt::format("{}: {}", path, reason));
    if (!project) return fail(project.error());
    order.project = *project;
    if (order.project) result = add_project(order, machine, catalog);
    if (!order.project && options.files.empty())
      result = add_folders_pins(request, "", machine, catalog);
  }
  result = result.and_then([&] { return add_given_files(order, options.files, catalog); });
  const bool names_nothing =
      std::ranges::all_of(request.wishes, [](const Wish& wish) { return wish.name == "python"; });
  if (names_nothing && request.jetpack == nullptr) append(request.wishes, {{"cuda"}, {"cudnn"}});
  if (options.saves && request.wish("cuda") == nullptr) request.wishes.push_back({"cuda"});
  return result.and_then([&] { return check_versions(request, catalog); }).map([&] {
    return std::move(order);
  });
}

}  // namespace cudamedic
