#include "cli/request.hpp"

#include "base/path.hpp"
#include "cli/project.hpp"
#include "knowledge/project_file.hpp"
#include "solve/pin_choice.hpp"

namespace cudamedic {
namespace {

constexpr std::size_t kMostPinFiles = 256;
constexpr std::size_t kLongestPinFile = 8U << 20U;

Result<PinFile> read_pin_file(Reader& reader, const std::string& path) {
  return reader.whole_text(path, kLongestPinFile)
      .and_then([&](const std::string& text) -> Result<PinFile> {
        if (contains(as_utf8(text), {"\0", 1})) return fail("it is not a text file");
        return matches(lower_case(path), "*.y*ml") ? read_environment_yaml(text)
                                                   : read_requirements_text(text);
      });
}

// Of the stack's components, in a file and in those that it includes.
Result<std::vector<Pin>> gather_pins(const std::string& first, const Knowledge& knowledge) {
  Reader reader(live_tree(), current_folder());
  if (reader.is_folder(first))
    return fail(first + ": this folder has no environment.yml or requirements.txt");
  std::vector<Pin> pins;
  std::vector<IncludedPinFile> files = {{reader.absolute(first)}};
  std::size_t entries = 0;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const auto current = files[at];
    const auto file = read_pin_file(reader, current.path);
    if (!file) return fail({.message = file.error().message, .path = current.path});
    entries += file->entry_count();
    if (entries > kMostPins)
      return fail(fmt::format("{}: it has more than {} entries", files[0].path, kMostPins));
    for (auto pin : file->pins) {
      if (pin.name == "torch") pin.cuda = pin.cuda.or_else(file->torch_cuda);
      pin.is_constraint = current.holds_constraints;
      if (knowledge.sources().component(pin.name) != nullptr) pins.push_back(std::move(pin));
    }
    for (auto included : file->included) {
      if (contains(included.path, "://")) continue;
      included.path = normal_path(join_path(parent_path(current.path), included.path));
      add_once(files, included);
      if (files.size() > kMostPinFiles)
        return fail(
            fmt::format("{}: it includes more than {} files", files[0].path, kMostPinFiles));
    }
  }
  return pins;
}

// The one that is asked for, else the machine's own if the plan keeps it.
Version python_for_pins(const Request& request, const std::vector<Pin>& pins,
                        const Machine& machine) {
  const auto* wish = request.wish("python");
  const auto* pin = first_where(pins, [](const Pin& item) { return item.name == "python"; });
  if (wish != nullptr || pin != nullptr) {
    const auto& versions = wish != nullptr ? wish->versions : pin->specifiers;
    return names_one_version(versions) ? find_version(versions) : Version();
  }
  return machine.python && !request.makes_environment ? machine.python->version : Version();
}

Result<void> add_pin_file(Request& request, const std::string& first, const Machine& machine,
                          const Knowledge& knowledge) {
  const auto pins = gather_pins(first, knowledge);
  if (!pins) return fail(pins.error());
  const auto python = python_for_pins(request, *pins, machine);
  const std::string origin(file_name(first));
  add_pins(request, pins_that_apply(*pins, python, machine.platform.architecture), origin,
           knowledge);
  if (!any(request.wishes, [&](const Wish& wish) { return wish.origin == origin; }))
    request.notes.push_back(first + " names nothing more of the CUDA stack");
  return {};
}

Strings pin_files_in(const std::string& folder) {
  Reader reader(live_tree(), current_folder());
  // A conda file that needs the other one names it.
  for (const auto* name : {"environment.yml", "environment.yaml", "requirements.txt"}) {
    if (reader.is_file(join_path(folder, name))) return {join_path(folder, name)};
  }
  return {};
}

bool names_a_path(const std::string& spec) {
  return contains(spec, "/") || spec == "." || matches_any(spec, {"*.txt", "*.y*ml", "*.in"});
}

Result<void> add_specs(Request& request, Strings specs, const std::string& origin,
                       const Machine& machine, const Knowledge& knowledge) {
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
          [&] { return add_spec(request, spec, origin, machine.platform, knowledge); });
    if (is_path && matches_any(spec, {"*.deb", "*.tgz", "*.t?z", "*.tar*"}))
      return fail(spec + ": name an archive with --file");
    const auto inside = is_path ? pin_files_in(spec) : Strings();
    if (is_path)
      result = result.and_then([&] {
        return add_pin_file(request, inside.empty() ? spec : inside[0], machine, knowledge);
      });
  }
  return result;
}

Result<void> add_project(Order& order, const Machine& machine, const Knowledge& knowledge) {
  auto& request = order.request;
  const auto& project = *order.project;
  if (request.source.empty()) request.source = project.source;
  request.extends_default = false;
  auto added = add_specs(request, project.lock ? project.lock->specs : project.needs,
                         std::string(project.lock ? kLockFile : kProjectFile), machine, knowledge);
  for (auto& wish : request.wishes) wish.is_real = project.lock.has_value();
  if (request.wish("cuda") == nullptr) request.wishes.push_back({"cuda"});
  if (project.has_foreign_lock)
    request.notes.emplace_back(
        "the lock file is for another architecture, so it is neither used nor changed");
  return added;
}

Result<void> add_given_files(Order& order, const Strings& paths, const Knowledge& knowledge) {
  for (const auto& path : paths) {
    auto added = order.files.add(absolute_path(path), knowledge);
    if (!added) return added;
  }
  const auto parts = order.files.parts(knowledge);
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

Result<Order> read_order(Invocation& invocation, const Machine& machine) {
  const auto& options = invocation.options;
  const auto& knowledge = invocation.knowledge;
  Order order{.request = {.source = options.source,
                          .makes_environment = !options.environment_folder.empty(),
                          .is_runtime_only = options.runtime_only,
                          .is_for_system = options.system,
                          .extends_default = !options.saves}};
  auto& request = order.request;
  if (const auto& jetson = machine.platform.jetson) {
    request.jetpack = first_where(knowledge.drivers().jetpacks,
                                  [&](const auto& row) { return row.version == jetson->jetpack; });
  }
  auto specs = options.arguments;
  if (!options.goal.empty()) specs.push_back(options.goal);
  auto result = add_specs(request, specs, "", machine, knowledge);
  for (const auto& path : options.pin_files)
    result = result.and_then([&] { return add_pin_file(request, path, machine, knowledge); });

  if (result && specs.empty() && options.pin_files.empty()) {
    std::vector<Unchecked> skipped;
    const auto project = find_project(machine.platform, knowledge, skipped);
    for (const auto& [path, reason] : skipped)
      request.notes.push_back(fmt::format("{}: {}", path, reason));
    if (!project) return fail(project.error());
    order.project = *project;
    if (order.project) result = add_project(order, machine, knowledge);
    for (const auto& path : order.project || !options.files.empty() ? Strings() : pin_files_in(""))
      result = add_pin_file(request, path, machine, knowledge);
  }
  result = result.and_then([&] { return add_given_files(order, options.files, knowledge); });
  const bool names_nothing =
      std::ranges::all_of(request.wishes, [](const Wish& wish) { return wish.name == "python"; });
  if (names_nothing && request.jetpack == nullptr) append(request.wishes, {{"cuda"}, {"cudnn"}});
  if (options.saves && request.wish("cuda") == nullptr) request.wishes.push_back({"cuda"});
  return result.and_then([&] { return check_versions(request, knowledge); }).map([&] {
    return std::move(order);
  });
}

}  // namespace cudamedic
