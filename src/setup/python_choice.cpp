#include "setup/python_choice.hpp"

#include "util/path.hpp"

namespace cudamedic::setup {

PythonChoice::PythonChoice(const project::Dependencies& project, PythonWish wish,
                           const Context& context)
    : wish_(std::move(wish)),
      context_(context),
      interpreters_(find_interpreters(context.environment)) {
  top_ = project.root.folder;
  std::erase_if(interpreters_,
                [&](const Interpreter& interpreter) { return is_within(interpreter.path, top_); });
  Strings clauses;
  for (const auto& pin : project.all.pins) {
    if (pin.name != "python" || pin.specifiers.empty()) continue;
    const bool is_exact = names_one_version(pin.specifiers) && find_version(pin.specifiers).known();
    const auto series = find_version(pin.specifiers).first(2);
    if (is_exact) named_ = named_.or_else(series);
    add_once(clauses, is_exact ? series_range(series) : pin.specifiers);
  }
  pins_ = join(clauses, ",");
  needs_tkinter_ = any(project.code.imports, [](const project::OutsideImport& item) {
    return item.is_needed && contains(item.module, "tkinter");
  });
  is_pinned_ = named_.known();
  const auto* locked = find_named(project.all.locked, "python");
  named_ = named_.or_else(locked == nullptr ? Version() : find_version(locked->specifiers).first(2))
               .or_else(project.python_hint);
}

bool PythonChoice::is_free() const { return !is_pinned_ && !wish_.fixed.known(); }

bool PythonChoice::meets_pins(const Version& python) const {
  return satisfies(python, pins_) || satisfies(Version::of({python[0], python[1], 99}), pins_);
}

std::string PythonChoice::interpreter_of(const Version& python) const {
  if (python == wish_.fixed || python == wish_.present) return wish_.interpreter;
  const auto* found = first_where(interpreters_, [&](const Interpreter& interpreter) {
    return interpreter.version == python && (interpreter.has_headers || !wish_.needs_headers) &&
           (interpreter.has_tkinter || !needs_tkinter_);
  });
  return found == nullptr ? "" : found->path;
}

Result<PackageRequest> PythonChoice::empty_request(const Version& python) const {
  const auto own = interpreter_of(python);
  const auto real = own.empty() ? "" : os::live_reader().real_path(own);
  if (!real.empty() && !is_within(real, top_)) return PackageRequest{python, real};
  if (!interpreters_.empty())
    return PackageRequest{
        python, std::ranges::max(interpreters_, sorts_before, &Interpreter::version).path, true};
  return fail(Error::Kind::unavailable,
              "uv needs some Python 3 on this machine to solve with; install one, or name it with "
              "--python");
}

int PythonChoice::cost(const Version& python) const {
  // Python 3.N came out in October of 2011 + N, and most projects took it up about two years later.
  constexpr int kYearOfNone = 2014;
  const Version date(replace_all(wish_.date, "-", "."));
  const int usual =
      named_.known() ? named_[1] : std::max(date[0] - kYearOfNone + (date[1] >= 10 ? 1 : 0), 7);
  if (python == wish_.present) return -20;
  if (python == named_) return -10;
  // A newer one lacks wheels more often than an older one. One that is at hand saves a download.
  return (python[1] > usual ? 4 : 2) * std::abs(python[1] - usual) +
         (interpreter_of(python).empty() ? 7 : 0);
}

Result<std::vector<Version>> PythonChoice::ranked(const Frameworks& frameworks) const {
  if (wish_.fixed.known() && !meets_pins(wish_.fixed) && !is_pinned_)
    return fail(Error::Kind::refused, "the project needs Python {}, and {} is {}",
                range_text(pins_), wish_.interpreter, wish_.fixed);
  if (wish_.fixed.known()) return std::vector{wish_.fixed};
  std::vector<Version> all;
  for (const auto& release : context_.catalog.releases("python")) append(all, release.versions);
  for (const auto& version : {named_, wish_.present}) {
    if (version[0] == 3 && version[1] >= 6) add_once(all, version);
  }
  std::erase_if(all, [&](const Version& python) { return frameworks.lacking(python) != nullptr; });
  if (all.empty())
    return fail(Error::Kind::refused, "no one Python has builds of all the project's frameworks");
  const auto is_had = [&](const Version& python) {
    return context_.sources.allows(part_source::kCondaForge) || !interpreter_of(python).empty();
  };
  const auto is_met = [&](const Version& python) { return meets_pins(python); };
  if (!is_pinned_ && !any(all, is_met) && frameworks.moved_text().empty())
    return fail(Error::Kind::refused,
                "the project needs Python {}, which does not go with its frameworks or is unknown",
                range_text(pins_));
  if (!is_pinned_ && any(all, is_met)) std::erase_if(all, std::not_fn(is_met));
  std::ranges::stable_sort(all, {}, [&](const Version& python) { return cost(python); });
  const auto best = all[0];
  std::erase_if(all, std::not_fn(is_had));
  if (all.empty())
    return fail(Error::Kind::refused,
                "this needs Python {}, which the machine lacks; add conda-forge to --source, or "
                "name one with --python",
                best);
  if (any(all, is_met)) std::erase_if(all, std::not_fn(is_met));
  return all;
}

}  // namespace cudamedic::setup
