

#include "output/machine_text.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::output {
namespace {

constexpr std::size_t kMostSymbolsShown = 20;
// Deeper levels stop moving right, so that paths keep some room.
constexpr std::size_t kDeepestIndent = 24;

class TreeWriter {
 public:
  TreeWriter(Terminal& out, const LoadTrace& trace) : out_(&out), trace_(&trace) {}

  // Each library appears once, under the first file that asked for it.
  void write(const std::string& root) {
    std::vector<const LoadedLibrary*> tops;
    for (const auto& library : trace_->libraries) {
      if (library.via == via::kLoaded) continue;
      const auto is_parent = [&](const LoadedLibrary& other) {
        return other.path == library.needed_by && &other < &library;
      };
      const bool is_top = library.needed_by.empty() || library.needed_by == root ||
                          !any(trace_->libraries, is_parent);
      (is_top ? tops : children_[library.needed_by]).push_back(&library);
    }
    write_level(tops, "");
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): each list of children is taken out before it is entered.
  void write_level(const std::vector<const LoadedLibrary*>& libraries, const std::string& rails) {
    for (const auto* library : libraries) {
      const bool is_last = library == libraries.back();
      const auto inner = rails + (is_last ? "  " : "│ ");
      const auto children = std::exchange(children_[library->path], {});
      write_library(*library, rails + (is_last ? "└ " : "├ "),
                    inner + (children.empty() ? "  " : "│ "));
      write_level(children, display_width(inner) > kDeepestIndent ? rails : inner);
    }
  }

  void write_library(const LoadedLibrary& library, const std::string& lead,
                     const std::string& rails) {
    const auto detail = [&](const std::string& text) { out_->hanging(rails, text, rails + "  "); };
    const std::string opened = library.is_opened ? "opened at run time, " : "";
    if (library.path.empty()) {
      const auto* remark = library.is_doubtful ? " (perhaps optional)" : "";
      if (library.is_optional) remark = " (optional)";
      out_->hanging(lead, fmt::format("{} NOT FOUND{}", library.name, remark), rails,
                    library.fails() ? Tone::bad : Tone::doubtful);
    } else {
      const auto version = library.version.size() > 1 ? " " + library.version.text() : "";
      out_->hanging(lead,
                    fmt::format("{}{} [{}{}] {}", library.name, version, opened, library.via,
                                file_name(library.path) == library.name ? parent_path(library.path)
                                                                        : library.path),
                    rails);
    }
    if (!library.defect.empty()) detail("UNUSABLE: " + library.defect);
    for (const auto& copy : library.others) {
      const auto version = copy.version.size() > 1 ? " " + copy.version.text() : "";
      const auto rule = copy.via.empty() ? "off the path" : copy.via;
      detail(fmt::format("{}{} [{}] {}{}", copy.defect.empty() ? "lost:" : "skipped:", version,
                         rule, copy.path, copy.defect.empty() ? "" : " (" + copy.defect + ")"));
    }
    if (library.is_optional) return;
    if (!out_->is_verbose() && !library.loads() && !library.needed_by.empty())
      detail("needed by " + library.needed_by);
    if (!out_->is_verbose()) return;
    for (const auto& place : library.searched)
      detail(fmt::format("searched [{}] {}", place.via, place.path));
  }

  Terminal* out_;
  const LoadTrace* trace_;
  std::map<std::string, std::vector<const LoadedLibrary*>> children_;
};

void render_unresolved(Terminal& out, const LoadTrace& trace) {
  for (const auto& missing : trace.missing_versions) {
    out.blank_line();
    out.paragraph(
        "missing version: ",
        fmt::format("{} needs {} from {}", missing.needed_by, missing.version, missing.library), 2,
        Tone::bad);
  }
  std::string importer;
  for (std::size_t index = 0; index < std::min(trace.undefined.size(), kMostSymbolsShown);
       ++index) {
    const auto& undefined = trace.undefined[index];
    if (std::exchange(importer, undefined.needed_by) != undefined.needed_by) {
      out.blank_line();
      out.paragraph("undefined in ", importer, 2, Tone::bad);
    }
    out.paragraph("  ",
                  demangle(undefined.symbol) +
                      (undefined.version.empty() ? "" : ", version " + undefined.version),
                  6);
  }
  if (trace.undefined.size() > kMostSymbolsShown) {
    out.paragraph("  ",
                  fmt::format("and {} more; --json lists them all",
                              trace.undefined.size() - kMostSymbolsShown),
                  2);
  }
}

void render_outcome(Terminal& out, const TracedTarget& target) {
  const auto& trace = target.trace;
  const auto stops_it = [](const LoadedLibrary& item) { return item.fails() && !item.is_deferred; };
  const auto is_needed_at_once = [&](const auto& unresolved) {
    return !any(trace.libraries, [&](const LoadedLibrary& item) {
      return item.is_deferred && item.path == unresolved.needed_by;
    });
  };
  if (target.loads()) return out.heading("Everything resolves.", "", Tone::good);
  const bool fails_at_once = any(trace.libraries, stops_it) ||
                             any(trace.undefined, is_needed_at_once) ||
                             any(trace.missing_versions, is_needed_at_once);
  out.heading(fails_at_once ? "It will not load. " : "Using the GPU will fail. ",
              "`cudamedic doctor` names the cause and its fix.", Tone::bad);
}

// What fails and what hides another copy in full, and the stack's other libraries by name.
void render_brief(Terminal& out, const TracedTarget& target) {
  constexpr std::size_t kTraceLabelWidth = 10;
  LoadTrace notable;
  std::map<std::string, Strings> by_rule;
  Strings optional;
  std::size_t count = 0;
  for (const auto& library : target.trace.libraries) {
    if (library.via == via::kLoaded) continue;
    count += library.loads() ? 1U : 0U;
    const bool hides_another = any(library.others, [&](const OtherCopy& copy) {
      return copy.version.differs(library.version, 3) && !is_in_wheel(library.path);
    });
    if (library.loads() ? hides_another : !library.is_optional) {
      notable.libraries.push_back(library);
    } else if (!library.loads()) {
      add_once(optional, library.name);
    } else if (library.version.known()) {
      const auto name = std::string(before(library.name, ".so"));
      add_once(by_rule[is_in_wheel(library.path) ? "wheels" : parent_path(library.path)],
               library.version.size() > 1 ? name + " " + library.version.text() : name);
    }
  }
  std::erase_if(optional, [&](const auto& name) { return has_named(notable.libraries, name); });
  TreeWriter(out, notable).write("");
  render_unresolved(out, target.trace);
  out.blank_line();
  Strings rows = {fmt::format("{} libraries; --verbose shows each, and why", count)};
  for (const auto& [place, names] : by_rule)
    rows.push_back(fmt::format("from {}: {}", place, join(names, ", ")));
  out.rows("Loads", rows, kTraceLabelWidth, Tone::strong);
  if (!optional.empty())
    out.row("Optional", "not found: " + join(optional, ", "), kTraceLabelWidth, Tone::strong);
}

}  // namespace

void render_trace(Terminal& out, const TracedTarget& target) {
  render_outcome(out, target);
  out.blank_line();
  out.paragraph(
      "", target.path + (target.interpreter.empty() ? "" : ", imported by " + target.interpreter),
      2);
  if (out.is_verbose()) {
    TreeWriter(out, target.trace).write(target.interpreter.empty() ? target.path : "");
    render_unresolved(out, target.trace);
    out.blank_line();
  } else {
    render_brief(out, target);
  }
  if (!target.gpu_code.empty())
    out.row("GPU code", join(target.gpu_code.names(), " "), 10, Tone::strong);
  for (const auto& path : target.skipped)
    out.row("Left out", path + " needs a missing library that is not CUDA's", 10, Tone::doubtful);
}

}  // namespace cudamedic::output
