#include "formats/pins.hpp"

#include "formats/conda_files.hpp"
#include "formats/wheel_links.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"
#include "version/requirement.hpp"

namespace cudamedic::formats {
namespace {

void take_label(FileRequirement& wanted, std::string_view label) {
  if (label.empty()) return;
  wanted.label = lower_case(label);
  wanted.cuda = wanted.cuda.or_else(cuda_in_tag(label));
  wanted.is_without_cuda |= matches_any(label, {"cpu*", "rocm*", "xpu*"});
}

std::string file_in_url(std::string_view url) {
  const auto path = trim(before(before(url, "#"), "?"), "/");
  return percent_decoded(path.substr(path.rfind('/') + 1));
}

// A requirement that comes from a path or an address. Only a wheel's name holds its version.
FileRequirement direct_requirement(std::string name, std::string_view place) {
  FileRequirement wanted;
  if (place.ends_with(']') && contains(place, "[")) {
    wanted.extras = to_strings(words(place.substr(place.rfind('[')), "[], "));
    place = place.substr(0, place.rfind('['));
  }
  wanted.location = place;
  const auto file = file_in_url(place);
  if (const auto wheel = read_wheel_name(file)) {
    wanted.name = wheel->distribution;
    wanted.specifiers = "==" + wheel->version;
    take_label(wanted, wheel->label);
    return wanted;
  }
  if (name.empty())
    name = contains(place, "egg=") ? before(after(place, "egg="), "&")
                                   : before(before(file, "@"), ".git");
  wanted.name = is_plain_text(name, "-") && !name.empty() ? normal_distribution_name(name)
                                                          : std::string(place);
  wanted.problem = "it comes from a folder or a URL, which states no version";
  return wanted;
}

FileRequirement pip_requirement(const PackageRequirement& parsed) {
  auto wanted = parsed.url.empty() ? FileRequirement{.name = parsed.name}
                                   : direct_requirement(parsed.name, parsed.url);
  append(wanted.extras, parsed.extras);
  if (!parsed.url.empty()) return wanted;
  // A local version such as +cu121 names the build, which is chosen apart from the version.
  Strings clauses;
  for (const auto clause : words(parsed.specifiers, ",")) {
    clauses.emplace_back(before(clause, "+"));
    take_label(wanted, after(clause, "+"));
  }
  wanted.specifiers = join(clauses, ",");
  wanted.cuda = cuda_in_tag(join(parsed.extras, ",")).or_else(wanted.cuda);
  return wanted;
}

// The value of -xVALUE, -x VALUE or --long=VALUE.
std::string_view option_value(std::string_view line,
                              std::initializer_list<std::string_view> flags) {
  for (const auto flag : flags) {
    if (!line.starts_with(flag)) continue;
    const auto rest = trim(line.substr(flag.size()), " \t=");
    const bool is_quoted = rest.starts_with('"') || rest.starts_with('\'');
    return is_quoted ? before(rest.substr(1), rest.substr(0, 1)) : before(rest, " ");
  }
  return "";
}

void add_option(PinFile& file, std::string_view line) {
  if (const auto path = option_value(line, {"-r", "--requirement"}); !path.empty())
    file.included.push_back({std::string(path), false});
  if (const auto path = option_value(line, {"-c", "--constraint"}); !path.empty())
    file.included.push_back({std::string(path), true});
  add_package_place(file, option_value(line, {"-i", "--index-url", "--extra-index-url"}), false);
  add_package_place(file, option_value(line, {"-f", "--find-links"}), true);
}

// A wheel for one Python, such as cp310-cp310, pins that Python.
void add_wheels_python(PinFile& file) {
  const auto wanted = file.pins.back();
  const auto wheel = read_wheel_name(file_in_url(wanted.location));
  if (wheel && wheel->abis.size() == 1 && wheel->abis[0].starts_with("cp3") &&
      wanted.marker.empty() &&
      any(wheel->platforms, [](const std::string& tag) { return contains(tag, "linux"); }))
    file.pins.push_back({.name = "python",
                         .specifiers = fmt::format("==3.{}.*", Version(wheel->abis[0].substr(3)))});
}

}  // namespace

std::string FileRequirement::text() const {
  const auto with_extras = extras.empty() ? name : name + "[" + join(extras, ",") + "]";
  return (location.empty() ? with_extras + specifiers : with_extras + " @ " + location) +
         (marker.empty() ? "" : " ; " + marker);
}

void PinFile::add(PinFile other) {
  append(pins, std::move(other.pins));
  append(locked, std::move(other.locked));
  append(overrides, std::move(other.overrides));
  append(included, std::move(other.included));
  for (const auto& index : other.indexes) add_once(indexes, index);
  for (const auto& page : other.find_links) add_once(find_links, page);
  for (const auto& channel : other.channels) add_once(channels, channel);
  torch_cuda = torch_cuda.or_else(other.torch_cuda);
  has_index_without_cuda |= other.has_index_without_cuda;
}

bool is_torch_index(std::string_view address) {
  return matches_any(address, {"*/whl/cu[0-9]*", "*/whl/cpu*", "*/whl/rocm*", "*/whl/xpu*",
                               "*/whl/torch_stable.html", "*/whl/nightly*", "*/whl/test/*"});
}

void add_package_place(PinFile& file, std::string_view address, bool is_page) {
  if (address.empty()) return;
  if (!is_torch_index(address))
    return add_once(is_page ? file.find_links : file.indexes, std::string(address));
  file.torch_cuda = file.torch_cuda.or_else(cuda_in_tag(after(address, "/whl/")));
  if (matches_any(address, {"*/cpu*", "*/rocm*", "*/xpu*"})) file.has_index_without_cuda = true;
}

void add_pip_line(PinFile& file, std::string_view whole) {
  const auto line = trim(before(before(whole, " #"), "\t#"));
  if (line.empty() || line.starts_with('#')) return;
  auto wanted = line;
  const bool is_editable = take_prefix(wanted, "--editable") || take_prefix(wanted, "-e");
  if (!is_editable && line.starts_with('-')) return add_option(file, line);
  wanted = trim(wanted, " \t=");
  // Options such as --hash may follow a requirement.
  const auto options =
      wanted.substr(std::min({wanted.find(" -"), wanted.find("\t-"), wanted.size()}));
  wanted.remove_suffix(options.size());
  const auto first = trim(before(before(wanted, "; "), " ;"), " \t\"'");
  std::string marker(trim(after(wanted, ";")));
  const auto requirement = PackageRequirement::parse(wanted);
  if (requirement && (!requirement->url.empty() || (!is_editable && !first.ends_with(".whl")))) {
    file.pins.push_back(pip_requirement(*requirement));
    marker = requirement->marker;
  } else if (is_editable || contains(before(first, " "), "/") || first.starts_with('.') ||
             first.ends_with(".whl")) {
    file.pins.push_back(direct_requirement("", first));
  } else {
    ++file.unread_lines;
    return;
  }
  file.pins.back().marker = std::move(marker);
  file.pins.back().is_editable = is_editable;
  for (auto rest = after(options, "sha256:"); !rest.empty(); rest = after(rest, "sha256:"))
    file.pins.back().hashes.push_back(lower_case(rest.substr(0, rest.find_first_of(" \t"))));
  for (const auto* flag : {" -f", " -i", " --find-links", " --index-url", " --extra-index-url"}) {
    if (contains(options, flag)) add_option(file, options.substr(options.find(flag) + 1));
  }
  add_wheels_python(file);
}

bool starts_as_other_project_file(std::string_view text) {
  const auto all = lines(text);
  const auto* first = first_where(all, [](std::string_view line) {
    return !trim(line).empty() && !trim(line).starts_with('#');
  });
  return (text.starts_with("#!") && !contains(all[0], "pip")) ||
         (first != nullptr &&
          matches_any(trim(*first), {"[[{<]*", "FROM *", "ARG *", "from *", "import *",
                                     "version = *", "name:*", "channels:*", "dependencies:*"}));
}

PinFile read_requirements_text(std::string_view text) {
  PinFile file;
  const auto joined = replace_all(with_line_feeds(text), "\\\n", " ");
  for (const auto line : lines(joined)) {
    if (file.entry_count() > kMostPins) break;
    const auto first = before(trim(line), " ");
    if (first == "@EXPLICIT") continue;
    if (const auto package =
            first.starts_with('#') ? std::nullopt : conda_file_requirement(first)) {
      file.pins.push_back(*package);
    } else if (matches(first, "[!#-]*[!=<>!~]=[0-9]*") && !contains(line, "://")) {
      add_conda_spec(file, first);
    } else {
      add_pip_line(file, line);
    }
  }
  return file;
}

}  // namespace cudamedic::formats
