#include "formats/conda_files.hpp"

#include <yaml.h>

#include <memory>

#include "formats/wheel_links.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"
#include "version/requirement.hpp"

namespace cudamedic::formats {
namespace {

void take_conda_build(FileRequirement& wanted, std::string_view build) {
  wanted.conda_build = build;
  wanted.cuda = cuda_in_tag(replace_all(build, "*", "_"));
  wanted.is_without_cuda = contains(build, "cpu");
}

FileRequirement conda_requirement(std::string_view spec) {
  const auto name = spec.substr(0, spec.find_first_of(" <>=!~["));
  FileRequirement wanted{.name = normal_distribution_name(name), .conda_name = lower_case(name)};
  std::string rest(trim(spec.substr(name.size())));
  if (contains(rest, "|") || contains(rest, "[")) {
    wanted.problem = "conda's " + rest + " is not understood";
    return wanted;
  }
  // Spaces within a range separate nothing.
  for (const std::string_view sign : {", ", "< ", "> ", "= "})
    rest = replace_all(rest, sign, sign.substr(0, 1));
  rest = replace_all(rest, " ,", ",");
  const bool is_range = matches(rest, "[<>!~]*");
  const auto fields = words(rest, is_range ? " " : "= ");
  if (fields.size() > 1) take_conda_build(wanted, fields[1]);
  if (fields.empty() || fields[0] == "*") return wanted;
  if (is_range) {
    wanted.specifiers = fields[0];
  } else if (const Version version(fields[0]); !version.known()) {
    wanted.problem = "conda's " + rest + " is not understood";
  } else {
    // One "=" asks for a prefix.
    const bool has_suffix = matches_any(fields[0], {"*.post[0-9]*", "*[0-9]rc[0-9]*"});
    wanted.specifiers = has_suffix ? "==" + std::string(fields[0]) : "==" + version.text() + ".*";
  }
  return wanted;
}

}  // namespace

void add_conda_channel(PinFile& file, std::string_view channel) {
  add_once(file.channels, std::string(channel));
  const Version cuda(after(channel, "label/cuda-"));
  if (cuda.known() && !has_named(file.pins, "cuda-version"))
    file.pins.push_back(conda_requirement("cuda-version=" + cuda.first(2).text()));
}

void add_conda_spec(PinFile& file, std::string_view spec) {
  if (contains(spec, "::")) {
    add_conda_channel(file, before(spec, "::"));
    spec = after(spec, "::");
  }
  auto wanted = conda_requirement(trim(spec));
  if (!wanted.name.empty()) file.pins.push_back(std::move(wanted));
}

std::optional<FileRequirement> conda_file_requirement(std::string_view address) {
  const auto file = file_name(before(address, "#"));
  if (!matches_any(file, {"*-*-*.conda", "*-*-*.tar.bz2"}) || !contains(address, "/"))
    return std::nullopt;
  auto fields =
      to_strings(split(file.substr(0, file.rfind(file.ends_with('2') ? ".tar" : ".")), "-"));
  if (fields.size() < 3) return std::nullopt;
  const auto rest = fmt::format("={}={}", fields[fields.size() - 2], fields.back());
  fields.resize(fields.size() - 2);
  return conda_requirement(join(fields, "-") + rest);
}

Result<PinFile> read_environment_yaml(std::string_view text) {
  constexpr int kDeepest = 32;
  if (text.empty()) text = "";  // libyaml asserts that the pointer is not null.
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> guard(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  PinFile file;
  std::string section;
  bool has_dependencies = false;
  // The top mapping is depth 1, the list of dependencies 2, and pip's list within it 4.
  for (int depth = 0; depth <= kDeepest;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0)
      return fail("line {}: {}", parser.problem_mark.line + 1, parser.problem);
    const auto type = event.type;
    const auto value = type == YAML_SCALAR_EVENT
                           ? std::string(reinterpret_cast<const char*>(event.data.scalar.value))
                           : std::string();
    yaml_event_delete(&event);
    if (type == YAML_STREAM_END_EVENT && !has_dependencies)
      return fail("it has no list of dependencies, so it is not a conda environment file");
    if (type == YAML_STREAM_END_EVENT || file.entry_count() > kMostPins) return file;
    if (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) ++depth;
    if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) --depth;
    if (value.empty()) continue;
    if (depth == 1) section = value;
    has_dependencies = has_dependencies || section == "dependencies";
    if (section == "channels" && depth == 2) add_conda_channel(file, value);
    if (section == "dependencies" && depth == 2) add_conda_spec(file, value);
    if (section == "dependencies" && depth == 4) add_pip_line(file, value);
  }
  return fail("it is nested too deeply");
}

PinFile read_pixi_lock(std::string_view text, std::string_view platform) {
  PinFile file;
  bool is_for_platform = false;
  for (const auto line : lines(before(text, "\npackages:"))) {
    auto entry = trim(line);
    if (entry.ends_with(':')) is_for_platform = entry.starts_with(platform);
    if (!is_for_platform || file.entry_count() > kMostPins) continue;
    if (take_prefix(entry, "- conda: ")) {
      if (const auto package = conda_file_requirement(entry)) file.locked.push_back(*package);
    } else if (const auto wheel = read_wheel_name(percent_decoded(file_name(entry)))) {
      file.locked.push_back(
          {wheel->distribution, "==" + wheel->version, cuda_in_tag(wheel->label)});
    }
  }
  return file;
}

}  // namespace cudamedic::formats
