#include "formats/pins.hpp"

#include <yaml.h>

#include <memory>

#include "util/path.hpp"
#include "util/ranges.hpp"
#include "version/requirement.hpp"

namespace cudamedic::formats {
namespace {

// A wheel's file name holds its version: NAME-VERSION-TAGS.whl.
FileRequirement wheel_requirement(std::string name, std::string_view file) {
  const auto version = percent_decoded(before(after(file, "-"), "-"));
  return {.name = std::move(name),
          .specifiers = "==" + Version(version).text(),
          .cuda = cuda_in_tag(version)};
}

std::string_view file_in_url(std::string_view url) {
  const auto path = before(url, "#");
  return path.substr(path.rfind('/') + 1);
}

FileRequirement pip_requirement(const PackageRequirement& parsed) {
  if (const auto file = file_in_url(parsed.url); file.ends_with(".whl"))
    return wheel_requirement(parsed.name, file);
  FileRequirement wanted{.name = parsed.name};
  if (!parsed.url.empty()) wanted.problem = "it comes from a URL, which states no version";
  // A local version such as +cu121 names the build, which is chosen apart from the version.
  Strings clauses;
  for (const auto clause : words(parsed.specifiers, ",")) {
    const auto local = after(clause, "+");
    clauses.emplace_back(before(clause, "+"));
    wanted.cuda = wanted.cuda.or_else(cuda_in_tag(local));
    wanted.is_without_cuda |= matches_any(local, {"cpu*", "rocm*", "xpu*"});
  }
  wanted.specifiers = join(clauses, ",");
  wanted.cuda = cuda_in_tag(join(parsed.extras, ",")).or_else(wanted.cuda);
  return wanted;
}

// channel::name=version=build, or the same with spaces. One "=" asks for a prefix.
FileRequirement conda_requirement(std::string_view spec) {
  if (contains(spec, "::")) spec = after(spec, "::");
  const auto name_end = std::min(spec.find_first_of(" <>=!~["), spec.size());
  FileRequirement wanted{.name = normal_distribution_name(spec.substr(0, name_end))};
  const auto rest = trim(spec.substr(name_end));
  if (rest.empty() || rest == "*" || rest == "=*") return wanted;
  FileRequirement unread{.name = wanted.name,
                         .problem = "conda's " + std::string(rest) + " is not understood"};
  if (contains(rest, "|")) return unread;
  if (contains("<>!~", rest.substr(0, 1))) {
    wanted.specifiers = join(to_strings(words(rest)), "");
    return wanted;
  }
  const auto fields = words(rest, "= ");
  if (fields.empty() || !Version(fields[0]).known()) return unread;
  wanted.specifiers = "==" + Version(fields[0]).text() + ".*";
  if (fields.size() > 1) wanted.cuda = cuda_in_tag(fields[1]);
  return wanted;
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
FileRequirement direct_requirement(std::string_view place) {
  const auto file = file_in_url(place);
  if (file.ends_with(".whl"))
    return wheel_requirement(normal_distribution_name(before(file, "-")), file);
  const auto name = contains(place, "#egg=") ? before(after(place, "#egg="), "&")
                                             : before(before(file, "@"), ".git");
  return {.name = is_plain_text(name, "-") && !name.empty() ? normal_distribution_name(name)
                                                            : std::string(place),
          .problem = "it comes from a folder or a URL, which is not read"};
}

void add_pip_line(PinFile& file, std::string_view whole) {
  const auto line = trim(before(before(whole, " #"), "\t#"));
  if (line.empty() || line.starts_with('#')) return;
  // Options such as --hash may follow a requirement.
  const auto wanted = before(before(line, " --"), "\t--");
  const auto first = before(before(line, " "), ";");
  std::string marker(trim(after(wanted, ";")));
  if (auto place = line; take_prefix(place, "-e") || take_prefix(place, "--editable")) {
    file.pins.push_back(direct_requirement(trim(place, " \t=\"'")));
  } else if (line.starts_with('-')) {
    add_included_file(file, line);
    if (contains(line, "/whl/cu")) file.torch_cuda = cuda_in_tag(after(line, "/whl/"));
    if (matches_any(line, {"*/whl/cpu*", "*/whl/rocm*"})) file.has_index_without_cuda = true;
    return;
  } else if (const auto requirement = PackageRequirement::parse(wanted)) {
    file.pins.push_back(pip_requirement(*requirement));
    marker = requirement->marker;
  } else if (contains(first, "/") || first.starts_with('.')) {
    file.pins.push_back(direct_requirement(first));
  } else {
    ++file.unread_lines;
    return;
  }
  file.pins.back().marker = std::move(marker);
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
      replace_all(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"), "\\\n", " ");
  for (const auto line : lines(joined)) {
    if (file.entry_count() > kMostPins) break;
    // `conda list --export` writes such files too.
    if (matches(before(trim(line), " "), "[!#-]*[!=<>!~]=[0-9]*") && !contains(line, "://")) {
      file.pins.push_back(conda_requirement(before(trim(line), " ")));
    } else {
      add_pip_line(file, line);
    }
  }
  return file;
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
    if (section == "dependencies" && depth == 2) file.pins.push_back(conda_requirement(value));
    if (section == "dependencies" && depth == 4) add_pip_line(file, value);
  }
  return fail("it is nested too deeply");
}

}  // namespace cudamedic::formats
