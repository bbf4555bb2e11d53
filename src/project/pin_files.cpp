
#include "os/reader.hpp"
#include "project/request.hpp"
#include "util/path.hpp"

namespace cudamedic::project {
namespace {

using Pins = std::vector<formats::FileRequirement>;
using PinFiles = std::vector<formats::IncludedPinFile>;

constexpr std::size_t kMostPinFiles = 256;
constexpr std::size_t kLongestPinFile = 8U << 20U;
constexpr const char* kUnreadKind =
    "cudamedic cannot read this kind of file; name its versions as specs, such as torch@2.4, or "
    "give a requirements.txt or an environment.yml";

Result<formats::PinFile> read_pin_file(os::Reader& reader, const std::string& path) {
  const auto text = TRY(reader.whole_text(path, kLongestPinFile));
  if (formats::is_other_project_file(file_name(path))) return fail(kUnreadKind);
  if (contains(text, {"\0", 1})) return fail("it is not a text file");
  if (matches(lower_case(path), "*.y*ml")) return formats::read_environment_yaml(text);
  auto file = formats::read_requirements_text(text);
  if (formats::starts_as_other_project_file(text) ||
      std::cmp_greater(file.unread_lines, file.entry_count()))
    return fail(kUnreadKind);
  return file;
}

struct GatheredPins {
  Pins pins;
  PinFiles files;
  std::vector<LeftOut> left_out;
};

// The pins of a file and of the files that it includes.
Result<GatheredPins> gather_pins(os::Reader& reader, const std::string& first) {
  GatheredPins all{.files = {{normal_path(reader.absolute(first))}}};
  std::size_t entries = 0;
  for (std::size_t at = 0; at < all.files.size(); ++at) {
    const auto current = all.files[at];
    const auto file = read_pin_file(reader, current.path);
    if (!file) return fail({.message = file.error().message, .path = current.path});
    entries += file->entry_count();
    if (entries > formats::kMostPins)
      return fail("{}: it has more than {} entries", all.files[0].path, formats::kMostPins);
    if (file->unread_lines > 0)
      all.left_out.push_back(
          {file_name(current.path),
           fmt::format("{} of its lines are not requirements", file->unread_lines)});
    for (auto pin : file->pins) {
      if (pin.name == "torch") pin.cuda = pin.cuda.or_else(file->torch_cuda);
      if (pin.name == "torch" && !pin.cuda.known() && file->has_index_without_cuda)
        pin.is_without_cuda = true;
      pin.is_constraint = current.holds_constraints;
      all.pins.push_back(std::move(pin));
    }
    for (auto included : file->included) {
      if (contains(included.path, "://")) {
        all.left_out.push_back({public_url(included.path), "an included address is not fetched"});
        continue;
      }
      included.path = normal_path(join_path(parent_path(current.path), included.path));
      add_once(all.files, included);
      if (all.files.size() > kMostPinFiles)
        return fail("{}: it includes more than {} files", all.files[0].path, kMostPinFiles);
    }
  }
  return all;
}

// The Python version that markers are evaluated for: the requested one, else the machine's own if
// the plan keeps that.
Version python_for_pins(const resolve::Request& request, const Pins& pins, const Machine& machine) {
  const auto* requested = request.requirement("python");
  const auto* pin = find_named(pins, "python");
  if (requested != nullptr || pin != nullptr) {
    const auto& versions = requested != nullptr ? requested->versions : pin->specifiers;
    return names_one_version(versions) ? find_version(versions) : Version();
  }
  return machine.python && !request.makes_environment ? machine.python->version : Version();
}

// Returns the files that were read.
Result<PinFiles> add_gathered_pins(resolve::Request& request, os::Reader& reader,
                                   const std::string& first, const Machine& machine,
                                   const Catalog& catalog) {
  auto all = TRY(gather_pins(reader, first));
  const auto python = python_for_pins(request, all.pins, machine);
  const std::string origin(file_name(first));
  const auto left_before = request.left_out.size();
  append(request.left_out, all.left_out);
  // The stack's own pins decide which Python's markers count.
  const auto others =
      std::ranges::stable_partition(all.pins, [&](const formats::FileRequirement& pin) {
        return catalog.planned_component(pin.name) != nullptr;
      });
  for (const auto& group :
       {std::vector(all.pins.begin(), others.begin()), std::vector(others.begin(), others.end())})
    resolve::add_pins(request,
                      resolve::pins_that_apply(group, python, machine.platform.architecture),
                      origin, catalog);
  if (request.left_out.size() == left_before &&
      !has_with(request.requirements, &Requirement::origin, origin))
    request.notes.push_back(first + " names nothing more of the CUDA stack");
  return all.files;
}

// The conda file comes first, since it includes requirements.txt where it needs it.
std::string pin_file_in(os::Reader& reader, const std::string& folder) {
  for (const auto* name : {"environment.yml", "environment.yaml", "requirements.txt"}) {
    if (reader.is_file(join_path(folder, name))) return join_path(folder, name);
  }
  return "";
}

Strings files_naming_the_stack(os::Reader& reader, const std::string& folder) {
  Strings paths;
  static const Strings patterns = {
      "*requirements*.txt", "environment*.y*ml", "pyproject.toml", "uv.lock",
      "poetry.lock",        "pylock.toml",       "pixi.toml",      "Pipfile",
      "setup.py",           "setup.cfg",         "*Dockerfile*"};
  for (const auto& name : reader.list(reader.absolute(join_path(folder, ".")))) {
    if (!matches_any(name, patterns)) continue;
    const auto path = normal_path(reader.absolute(join_path(folder, name)));
    if (matches_any(lower_case(reader.try_text(path, kLongestPinFile).value_or("")),
                    {"*torch*", "*cuda*", "*tensorflow*", "*jax*", "*cupy*", "*tensorrt*",
                     "*onnxruntime*"}))
      paths.push_back(path);
  }
  return paths;
}

}  // namespace

Result<void> add_folder_pins(resolve::Request& request, const std::string& folder,
                             const Machine& machine, const Catalog& catalog) {
  auto reader = os::live_reader(os::current_folder());
  const auto first = pin_file_in(reader, folder);
  const auto read =
      TRY(first.empty() ? PinFiles() : add_gathered_pins(request, reader, first, machine, catalog));
  for (const auto& path : files_naming_the_stack(reader, folder)) {
    if (!has_with(read, &formats::IncludedPinFile::path, path))
      request.left_out.push_back(
          {file_name(path), "it names a part of the stack, but was not read"});
  }
  return {};
}

Result<void> add_pin_file(resolve::Request& request, const std::string& path,
                          const Machine& machine, const Catalog& catalog) {
  auto reader = os::live_reader(os::current_folder());
  if (!reader.is_folder(path))
    return add_gathered_pins(request, reader, path, machine, catalog).map([](const auto&) {});
  if (!pin_file_in(reader, path).empty()) return add_folder_pins(request, path, machine, catalog);
  const auto others = files_naming_the_stack(reader, path);
  if (!others.empty()) return fail({.message = kUnreadKind, .path = others[0]});
  return fail(path + ": this folder has no environment.yml or requirements.txt");
}

}  // namespace cudamedic::project
