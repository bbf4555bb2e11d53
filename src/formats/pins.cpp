#include "formats/pins.hpp"

#include <fmt/format.h>
#include <yaml.h>

#include <memory>

#include "formats/package_records.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

// "cu111" and "cuda11.3" both name a release.
Version cuda_in_tag(std::string_view tag) {
  auto rest = after(tag, contains(tag, "cuda") ? "cuda" : "cu");
  const Version number(rest.starts_with('_') ? rest.substr(1) : rest);
  if (number.size() > 1) return number.first(2);
  return number[0] < 80 ? Version() : Version::of({number[0] / 10, number[0] % 10});
}

Pin pip_pin(std::string_view line) {
  const auto wanted = trim(before(before(line, ";"), " --"));
  const auto name_end = std::min(wanted.find_first_of(" \t[(<>=!~@"), wanted.size());
  const auto rest =
      trim(contains(wanted, "]") ? after(wanted, "]") : wanted.substr(name_end), " \t()");
  Pin pin{.name = normal_distribution_name(wanted.substr(0, name_end))};
  if (rest.starts_with('@')) {
    // A wheel's file name holds its version.
    const auto file = replace_all(rest.substr(rest.rfind('/') + 1), "%2B", "+");
    const auto version = before(after(file, "-"), "-");
    if (file.ends_with(".whl"))
      pin = {pin.name, "==" + Version(version).text(), cuda_in_tag(after(version, "+"))};
    if (!file.ends_with(".whl")) pin.problem = "it comes from an address, which states no version";
    return pin;
  }
  pin.is_without_cuda = matches_any(after(rest, "+"), {"cpu*", "rocm*", "xpu*"});
  pin.specifiers = join(to_strings(words(before(rest, "+"))), "");
  pin.cuda = cuda_in_tag(after(rest, "+"));
  if (const Version extra(after(wanted, "[cuda")); extra.known())
    pin.cuda = extra[0] < 80 ? extra : cuda_in_tag("cu" + extra.text());
  return pin;
}

// channel::name=version=build, or the same with spaces. One "=" asks for a prefix.
Pin conda_pin(std::string_view spec) {
  if (contains(spec, "::")) spec = after(spec, "::");
  const auto name_end = std::min(spec.find_first_of(" <>=!~["), spec.size());
  Pin pin{.name = normal_distribution_name(spec.substr(0, name_end))};
  const auto rest = trim(spec.substr(name_end));
  if (rest.empty() || rest == "*" || rest == "=*") return pin;
  Pin unread{.name = pin.name, .problem = "conda's " + std::string(rest) + " is not understood"};
  if (contains(rest, "|")) return unread;
  if (contains("<>!~", rest.substr(0, 1))) {
    pin.specifiers = join(to_strings(words(rest)), "");
    return pin;
  }
  const auto fields = words(rest, "= ");
  if (fields.empty() || !Version(fields[0]).known()) return unread;
  pin.specifiers = "==" + Version(fields[0]).text() + ".*";
  if (fields.size() > 1) pin.cuda = cuda_in_tag(fields[1]);
  return pin;
}

// -r FILE, -rFILE, --requirement=FILE, and the same for constraints.
void add_included_file(PinFile& file, std::string_view line) {
  for (const std::string_view flag : {"-r", "--requirement", "-c", "--constraint"}) {
    if (!line.starts_with(flag)) continue;
    const auto rest = trim(line.substr(flag.size()), " \t=");
    if (rest.empty()) continue;
    const bool is_quoted = rest[0] == '"' || rest[0] == '\'';
    const auto path = is_quoted ? before(rest.substr(1), rest.substr(0, 1)) : before(rest, " ");
    file.included.push_back({std::string(path), contains(flag, "-c")});
  }
}

// A requirement that is only a path or an address.
Pin direct_pin(std::string_view place) {
  const auto file = before(place.substr(place.rfind('/') + 1), "#");
  if (file.ends_with(".whl")) return pip_pin(fmt::format("{} @ /{}", before(file, "-"), file));
  const auto name = contains(place, "#egg=") ? before(after(place, "#egg="), "&")
                                             : before(before(file, "@"), ".git");
  return {.name = is_plain_text(name, "-") && !name.empty() ? normal_distribution_name(name)
                                                            : std::string(place),
          .problem = "it comes from a folder or an address, which is not read"};
}

bool is_requirement(std::string_view line) {
  const auto name = line.substr(0, line.find_first_of(" \t[(<>=!~@;"));
  const auto rest = trim(line.substr(name.size()));
  return !name.empty() && is_plain_text(name, ".-") &&
         (rest.empty() || matches_any(rest, {"[[(<>@;]*", "[=!~]=*", "--*"}));
}

void add_pip_line(PinFile& file, std::string_view whole) {
  const auto line = trim(before(before(whole, " #"), "\t#"));
  if (line.empty() || line.starts_with('#')) return;
  if (matches_any(line, {"-e*", "--editable*"})) {
    file.pins.push_back(direct_pin(trim(line.substr(line.starts_with("-e") ? 2 : 10), " \t=\"'")));
  } else if (line.starts_with('-')) {
    add_included_file(file, line);
    if (contains(line, "/whl/cu")) file.torch_cuda = cuda_in_tag(after(line, "/whl/"));
    if (matches_any(line, {"*/whl/cpu*", "*/whl/rocm*"})) file.has_index_without_cuda = true;
    return;
  } else if (const auto first = before(before(line, " "), ";"); is_requirement(line)) {
    file.pins.push_back(pip_pin(line));
  } else if (contains(first, "/") || first.starts_with('.')) {
    file.pins.push_back(direct_pin(first));
  } else {
    ++file.unread_lines;
    return;
  }
  file.pins.back().marker = before(after(line, ";"), " --");
}

}  // namespace

bool is_other_project_file(std::string_view name) {
  return matches_any(lower_case(name),
                     {"*.toml", "uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "cudamedic.lock",
                      "pipfile*", "*.py", "*.cfg", "*dockerfile*", "containerfile*", "*.md",
                      "*.json", "*.sh", "*.ipynb", "makefile"}) &&
         !matches_any(name, {"*.txt", "*.y*ml", "*.in", "requirements*"});
}

bool starts_as_other_project_file(std::string_view text) {
  const auto all = lines(text);
  const auto* first = first_where(all, [](std::string_view line) {
    return !trim(line).empty() && !trim(line).starts_with('#');
  });
  return (text.starts_with("#!") && !contains(all[0], "pip")) ||
         (first != nullptr &&
          matches_any(trim(*first), {"[[{<]*", "@EXPLICIT", "FROM *", "ARG *", "from *", "import *",
                                     "version = *", "name:*", "channels:*", "dependencies:*"}));
}

PinFile read_requirements_text(std::string_view text) {
  PinFile file;
  const auto joined =
      replace_all(replace_all(replace_all(as_utf8(text), "\r\n", "\n"), "\r", "\n"), "\\\n", " ");
  for (const auto line : lines(joined)) {
    if (file.entry_count() > kMostPins) break;
    // `conda list --export` writes such files too.
    if (matches(before(trim(line), " "), "[!#-]*[!=<>!~]=[0-9]*") && !contains(line, "://")) {
      file.pins.push_back(conda_pin(before(trim(line), " ")));
    } else {
      add_pip_line(file, line);
    }
  }
  return file;
}

Result<PinFile> read_environment_yaml(std::string_view text) {
  constexpr int kDeepest = 32;
  const auto plain = as_utf8(text);
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> guard(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(plain.data()),
                               plain.size());
  PinFile file;
  std::string section;
  bool has_dependencies = false;
  // The top mapping is depth 1, the list of dependencies 2, and pip's list within it 4.
  for (int depth = 0; depth <= kDeepest;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0)
      return fail(fmt::format("line {}: {}", parser.problem_mark.line + 1, parser.problem));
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
    if (section == "dependencies" && depth == 2) file.pins.push_back(conda_pin(value));
    if (section == "dependencies" && depth == 4) add_pip_line(file, value);
  }
  return fail("it is nested too deeply");
}

}  // namespace cudamedic
