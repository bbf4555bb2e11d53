#include "porting/porter.hpp"

#include "porting/expression.hpp"
#include "porting/source_text.hpp"
#include "util/path.hpp"

namespace cudamedic::porting {
namespace {

// The first of the port's kinds that the file is of, or null.
const std::string* shared_kind(const Port& port, const SourceFile& file) {
  return first_where(port.file_kinds,
                     [&](const std::string& kind) { return has(file.kinds(), kind); });
}

Expression use_of(const Port& port) {
  Strings patterns;
  for (const auto& edit : port.edits) patterns.push_back("(?:" + edit.pattern + ")");
  return Expression(port.uses.empty() ? join(patterns, "|") : port.uses);
}

std::size_t line_number(std::string_view text, std::size_t offset) {
  return static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n')) + 1;
}

bool is_on(const Expression::Span& span, std::string_view text,
           const std::set<std::size_t>& numbers) {
  return numbers.lower_bound(line_number(text, span.start)) !=
         numbers.upper_bound(line_number(text, span.start + span.size));
}

// Whether the compiler is sure to meet one of the uses.
bool has_plain_use(const Expression& use, std::string_view code) {
  const auto found = use.find_all(code);
  return any(found, [&](const Expression::Match& match) {
    return !is_conditional(code, match[0].start) && !is_in_macro(code, match[0].start);
  });
}

std::string guard_of(const Port& port) {
  auto guard = std::string(kGuardPrefix) + port.name;
  for (char& c : guard) c = is_word_character(c) ? static_cast<char>(std::toupper(c)) : '_';
  return guard;
}

// Whether the build files name this file, or take all files of its kind.
bool is_compiled(const std::string& path, std::string_view build_code) {
  const auto ending = path.substr(path.rfind('.'));
  return matches_any(ending, {".c", ".cc", ".cpp", ".cxx", ".cu"}) &&
         (contains(build_code, file_name(path)) ||
          (contains(build_code, "*" + ending) &&
           contains(build_code, file_name(parent_path(path)))));
}

void record(const AppliedPort& port, std::vector<AppliedPort>& ports) {
  auto* known = find_named(ports, port.name);
  if (known == nullptr) {
    ports.push_back(port);
    return;
  }
  for (const auto& file : port.files) add_once(known->files, file);
}

}  // namespace

Porter::Porter(Sources sources, os::Reader& reader, const Machine& machine, const Goal& goal,
               const Catalog& catalog)
    : sources_(std::move(sources)),
      build_code_(build_files_code(sources_)),
      installed_(reader, machine, goal, compiles_with_torch(sources_)),
      ports_(catalog.ports()) {
  for (const auto& [path, file] : sources_) {
    if (file.is_aside() || !has(file.kinds(), "c++")) continue;
    for (const auto& name : included_names(file.code("c++"))) included_.insert(file_name(name));
  }
}

Porter::Places Porter::files_in_scan(const Port& port) const {
  Places places;
  for (const auto& [path, file] : sources_) {
    if (!file.is_aside() && shared_kind(port, file) != nullptr) places[path];
  }
  return places;
}

// gcc writes FILE:LINE, nvcc FILE(LINE), and Python `"FILE", line LINE`.
Porter::Places Porter::places_named(const Pieces& lines) const {
  static const Expression place(R"re(([^\s"'():]+\.\w+)(?:[:(]|", line )(\d+))re");
  Places places;
  for (const auto text : lines) {
    for (const auto& match : place.find_all(text)) {
      const auto written = expanded("\\1", match, text);
      if (written.starts_with('/')) continue;
      const auto number =
          static_cast<std::size_t>(to_integer(expanded("\\2", match, text)).value_or(0));
      for (const auto& path : paths_ending_in(sources_, written)) places[path].insert(number);
    }
  }
  return places;
}

bool Porter::is_held_back(const Port& port) const {
  if (port.unless.empty()) return false;
  const Expression exception(port.unless);
  const auto is_exception = [&](const auto& entry) {
    const auto& [path, file] = entry;
    const auto* kind = shared_kind(port, file);
    return kind != nullptr && (!file.is_aside() || included_.contains(file_name(path))) &&
           exception.occurs_in(file.code(*kind));
  };
  return any(sources_, is_exception);
}

// For a port of the scan: the named files whose use of the old thing is what has failed.
Porter::Places Porter::places_at_fault(const Port& port, const Pieces& output, Places named) const {
  const auto use = use_of(port);
  if (any(output,
          [&](std::string_view line) { return contains(line, "error") && use.occurs_in(line); }))
    return named;
  std::erase_if(named, [&](const auto& place) {
    const auto& file = sources_.at(place.first);
    const auto* kind = shared_kind(port, file);
    const auto found = use.find_all(kind == nullptr ? std::string_view() : file.code(*kind));
    return !any(found, [&](const Expression::Match& match) {
      return is_on(match[0], file.text(), place.second);
    });
  });
  return named;
}

Porter::Places Porter::places_of_error(const Port& port, const Pieces& output,
                                       const Places& named) const {
  const Expression error(port.error);
  Places places;
  bool has_occurred = false;
  // An error inside a header is followed by the line of the source that led to it.
  bool lacks_place = false;
  for (const auto line : output) {
    const bool is_match = error.occurs_in(line);
    has_occurred = has_occurred || is_match;
    lacks_place = is_match || (lacks_place && !contains(line, "error"));
    if (!lacks_place || !port.is_at_error) continue;
    for (auto& [path, numbers] : places_named({line})) {
      places[path].merge(numbers);
      lacks_place = false;
    }
  }
  if (port.is_at_error || !has_occurred) return places;
  if (!is_held_back(port)) places = files_in_scan(port);
  places.insert(named.begin(), named.end());
  return places;
}

void Porter::make_edit(const Port::Edit& edit, const std::set<std::size_t>& only_lines,
                       const std::string& kind, SourceFile& file) const {
  const std::string_view text = file.text();
  const auto replacement = with_line_ends_of(text, edit.replacement);
  std::string edited;
  std::size_t done = 0;
  for (const auto& match : Expression(edit.pattern).find_all(file.code(kind))) {
    const auto [start, size] = match[0];
    const auto headers = included_names(line_at(file.code(kind), start));
    const bool is_own_header =
        kind == "c++" && !headers.empty() && !paths_ending_in(sources_, headers[0]).empty();
    if (is_own_header || (!only_lines.empty() && !is_on(match[0], text, only_lines))) continue;
    edited += text.substr(done, start - done);
    edited += expanded(replacement, match, text);
    done = start + size;
  }
  file.change(edited.append(text.substr(done)));
}

void Porter::apply(const Port& port, const Places& places, std::vector<AppliedPort>& report) {
  if (places.empty()) return;
  const auto use = use_of(port);
  const Expression exception(port.unless);
  AppliedPort applied{.name = port.name, .why = port.why, .is_optional = port.is_optional};
  const bool changes_build = !port.variables.empty() || !port.tools.empty();
  const bool is_precaution =
      port.is_optional && port.edits.empty() && !changes_build && port.error.empty();
  for (const auto& [path, numbers] : places) {
    auto& file = sources_.at(path);
    const auto* kind = shared_kind(port, file);
    if (kind == nullptr || !use.occurs_in(file.code(*kind)) ||
        (!port.unless.empty() && exception.occurs_in(file.code(*kind))))
      continue;
    if (!installed_.call_for(port)) return;
    const bool is_cpp = *kind == "c++";
    const bool is_plain = is_cpp && has_plain_use(use, file.code(*kind));
    // Other compilers and scopes may read such a file, so it waits until an error names it.
    if (is_cpp && is_precaution && numbers.empty() &&
        !(is_plain && first_plain_include(file.code(*kind))))
      continue;
    const auto earlier = file.text();
    for (const auto& edit : port.edits)
      make_edit(edit, port.is_at_error ? numbers : std::set<std::size_t>(), *kind, file);
    // Its includes serve its edits, if it has any.
    if (port.edits.empty() || file.text() != earlier)
      file.change(
          with_preamble(file.text(), *kind, port.includes, port.definitions, guard_of(port)));
    if (file.text() == earlier && (!changes_build || has_named(applied_, port.name))) continue;
    applied.files.push_back(path);
    applied.is_certain =
        applied.is_certain || (is_plain && !port.is_optional && is_compiled(path, build_code_));
  }
  if (applied.files.empty()) return;
  record(applied, applied_);
  record(applied, report);
}

std::vector<AppliedPort> Porter::scan() {
  std::vector<AppliedPort> report;
  for (const auto& port : ports_) {
    if (port.error.empty() && !is_held_back(port)) apply(port, files_in_scan(port), report);
  }
  return report;
}

std::vector<AppliedPort> Porter::answer_errors(std::string_view output) {
  auto said = lines(output);
  std::erase_if(said, [](std::string_view line) { return contains(line, ": warning"); });
  const auto named = places_named(said);
  const auto line_count = [&](const std::string& path) {
    return line_number(sources_.at(path).text(), std::string::npos);
  };
  // The output's line numbers hold only until the first port adds its includes.
  std::vector<Places> places;
  places.reserve(ports_.size());
  for (const auto& port : ports_)
    places.push_back(port.error.empty() ? places_at_fault(port, said, named)
                                        : places_of_error(port, said, named));
  std::map<std::string, std::size_t> counts;
  for (const auto& [path, numbers] : named) counts[path] = line_count(path);

  std::vector<AppliedPort> report;
  for (std::size_t index = 0; index < ports_.size(); ++index) {
    for (auto& [path, numbers] : places[index]) {
      std::set<std::size_t> moved;
      for (const auto number : numbers) moved.insert(number + line_count(path) - counts.at(path));
      numbers = moved;
    }
    apply(ports_[index], places[index], report);
  }
  return report;
}

std::vector<AppliedPort> foresee_ports(os::Reader& reader, const std::string& folder,
                                       const Machine& machine, const Goal& goal,
                                       const Catalog& catalog) {
  return Porter(read_sources(reader, folder, ""), reader, machine, goal, catalog).scan();
}

}  // namespace cudamedic::porting
