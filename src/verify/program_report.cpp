#include <cstdlib>
#include <cstring>
#include <set>

#include "catalog/library_names.hpp"
#include "util/path.hpp"
#include "verify/outcome.hpp"

namespace cudamedic::verify {
namespace {

std::vector<double> numbers_in(std::string_view output, std::string_view key) {
  std::vector<double> numbers;
  const auto values = values_in(output, key);
  for (const auto word : words(values.empty() ? "" : values[0]))
    numbers.push_back(std::strtod(std::string(word).c_str(), nullptr));
  return numbers;
}

// The output without the "key: value" lines that are meant for cudamedic.
std::string foreign_output(std::string_view output) {
  std::string text;
  for (const auto line : lines(output)) {
    if (!matches_any(line, {"mapped: *", "pixels: *", "scores: *", "gpu: *", "on: *", "ok: *",
                            "unloadable: *", "fault: *", "status: *"}))
      text.append(line).append("\n");
  }
  return text;
}

std::string abnormal_exit_text(const os::ProcessResult& end) {
  if (end.ran_out_of_time)
    return fmt::format("it hung, and was stopped after {:.0f} s", end.seconds);
  if (end.status > 128 && end.status < 160)
    return fmt::format("it crashed ({})", lower_case(strsignal(end.status - 128)));
  return "";
}

std::string first_error_line(std::string_view output) {
  const auto all = words(output, "\r\n");
  const auto* line = first_where(all, [](std::string_view text) {
    return matches_any(lower_case(text), {"*error*", "*fatal*", "*could not*", "*cannot*"});
  });
  if (all.empty()) return "";
  auto text = line == nullptr ? all.back() : *line;
  // A compiler's line starts with a long path.
  if (contains(text, ": error: ")) text = after(text, ": error: ");
  return std::string(trim(text).substr(0, 240));
}

void record_failure(Check& check, const os::ProcessResult& end, const std::string& verdict) {
  check.status = Check::Status::failed;
  check.output = foreign_output(end.output);
  Strings parts = {verdict.empty() ? abnormal_exit_text(end) : "", verdict};
  if (verdict.empty()) parts.push_back(first_error_line(check.output));
  std::erase(parts, "");
  check.detail = parts.empty() ? fmt::format("it ended with status {} and no result", end.status)
                               : join(parts, ": ");
}

}  // namespace

Pieces values_in(std::string_view output, std::string_view key) {
  Pieces values;
  for (const auto line : lines(output)) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with(": "))
      values.push_back(line.substr(key.size() + 2));
  }
  return values;
}

void record_program(Check& check, const os::ProcessResult& end) {
  const auto last = [&](std::string_view key) {
    const auto values = values_in(end.output, key);
    return std::string(values.empty() ? "" : values.back());
  };
  check.seconds = end.seconds;
  const bool is_clean = end.status == 0 && !end.ran_out_of_time;
  if (is_clean && !last("ok").empty()) {
    check.status = Check::Status::passed;
    check.detail = last("ok");
    check.pixels = numbers_in(end.output, "pixels");
    check.scores = numbers_in(end.output, "scores");
  } else if (is_clean && !last("skipped").empty()) {
    check.detail = last("skipped");
  } else {
    record_failure(check, end, end.status == 1 ? last("failed") : "");
    check.fault = last("fault");
    if (!last("on").empty()) check.detail = fmt::format("on {}, {}", last("on"), check.detail);
  }
}

void record_compiler(Check& check, const os::ProcessResult& end, const std::string& success) {
  check.seconds = end.seconds;
  if (end.status != 0 || end.ran_out_of_time) return record_failure(check, end, "");
  check.status = Check::Status::passed;
  check.detail = success;
}

void compare_with_trace(Check& check, std::string_view output, const Package& package,
                        const Catalog& catalog, os::Reader& reader) {
  const auto stem_of = [](const std::string& path) {
    return std::string(before(file_name(path), ".so"));
  };
  Strings mapped;
  for (const auto path : values_in(output, "mapped")) mapped.push_back(reader.real_path(path));
  std::set<std::string> predicted;
  for (const auto& binary : package.binaries) {
    for (const auto& library : binary.trace.libraries) {
      // Python's own modules load the system's libraries first, by their own rules.
      const auto name = file_name(library.path);
      if (library.loads() && (is_torch_library(name) || library_of_file(catalog, name) != nullptr))
        predicted.insert(library.real_path);
    }
  }
  int confirmed = 0;
  for (const auto& path : predicted) {
    const auto* other = first_where(mapped, [&](const std::string& item) {
      return stem_of(item) == stem_of(path) && !predicted.contains(item);
    });
    // Much is loaded only at its first use.
    if (has(mapped, path)) ++confirmed;
    if (has(mapped, path) || other == nullptr) continue;
    check.status = Check::Status::failed;
    check.detail += fmt::format(", but it mapped {} where `trace` names {}", *other, path);
    return;
  }
  if (confirmed > 0)
    check.detail +=
        fmt::format(", and maps what `trace` predicts ({} of the stack's libraries)", confirmed);
}

}  // namespace cudamedic::verify
