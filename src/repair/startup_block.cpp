#include "environment/shell_script.hpp"
#include "repair/block_text.hpp"
#include "repair/persisted_variables.hpp"
#include "repair/startup_walk.hpp"
#include "util/path.hpp"

namespace cudamedic::repair {
namespace {

using Doubt = StartupQuestion::Doubt;

constexpr std::size_t kLongestScript = 8U << 20U;

std::string own_shell(const os::Environment& environment) {
  return environment.get("SHELL").empty() ? "bash" : shell_family(environment.get("SHELL"));
}

// Inserts blocks into drafts of the start-up files until every execution path is covered.
class BlockPlacer {
 public:
  BlockPlacer(std::vector<Action> actions, const os::Environment& environment, ChangeSet& changes)
      : actions_(std::move(actions)), environment_(environment), changes_(changes) {}

  // The user's own shell must get the block whatever it inherits. Scripts and other shells need it
  // only where their files set the variables wrong.
  void judge(const std::string& shell, Doubt doubt) {
    for (const bool is_interactive : {true, false}) {
      for (const bool is_login : {false, true}) {
        const ShellStart start{shell, is_login, is_interactive};
        if (any(starts_, [&](const auto& item) { return item.first == start; })) continue;
        auto degree = is_interactive ? doubt : Doubt::assignments;
        // A login shell inherits little, so create its file only if the system's files undo the
        // block.
        if (is_login && degree == Doubt::inherited &&
            !reader_.exists(startup_sequence(start, environment_, reader_).back().path))
          degree = Doubt::unread_code;
        starts_.emplace_back(start, degree);
      }
    }
  }

  // The first conflict or uncovered path of any shell, with the files as they are drafted now.
  StartupWalk walk(const std::string& activated_prefix = "") {
    StartupWalk all;
    // NOLINTNEXTLINE(modernize-loop-convert): a shell that starts another adds to the list.
    for (std::size_t at = 0; at < starts_.size(); ++at) {
      const auto [start, doubt] = starts_[at];
      auto one = walk_startup({start, doubt, actions_, activated_prefix,
                               std::bind_front(&BlockPlacer::script_at, this)},
                              environment_, reader_);
      if (one.uncovered || !one.conflict.empty()) return one;
      append(all.blocks, one.blocks);
      for (const auto& shell : one.next_shells) judge(shell, Doubt::unread_code);
    }
    return all;
  }

  // Returns the files that hold a block.
  Result<Strings> place() {
    constexpr int kMostBlocks = 24;
    auto result = walk();
    for (int count = 0; result.uncovered && result.conflict.empty(); ++count) {
      const auto& flow = *result.uncovered;
      if (count == kMostBlocks ||
          !any(flow.places, [&](const auto& place) { return insert(place); }))
        return refusal(
            "a new shell leaves the start-up files there, and no block can be placed before that",
            flow.end);
      result = walk();
    }
    if (!result.conflict.empty()) return refusal(result.conflict, result.conflict_place);
    if (result.blocks.empty()) return fail("no new shell gets through its start-up files");
    drop_needless_blocks();
    return write();
  }

  tl::unexpected<Error> refusal(const std::string& why, const StartupPlace& place) {
    const auto& rows = draft_of(place.file).text.lines();
    const auto index = static_cast<std::size_t>(place.line - 1);
    return fail({.message = why,
                 .path = index < rows.size() ? fmt::format("{}:{}", place.file, rows[index].number)
                                             : place.file});
  }

 private:
  struct Draft {
    std::string path;  // As the shell names it.
    BlockText text;
    bool exists = false;
    bool is_readable = true;
    std::map<ShellSyntax, formats::ShellScript> scripts;
    std::optional<ShellSyntax> syntax;  // Of the first shell that reads it.
  };

  Draft& draft_of(const std::string& path) {
    const auto real = reader_.future_real_path(path);
    if (const auto found = drafts_.find(real); found != drafts_.end()) return found->second;
    const auto planned = changes_.planned_text(real);
    const auto text = planned ? Result<std::string>(*planned) : reader_.bytes(real, kLongestScript);
    Draft draft{path, BlockText(text.value_or("")), !is_absent(text), text || is_absent(text)};
    return drafts_.emplace(real, std::move(draft)).first->second;
  }

  const formats::ShellScript* script_at(const std::string& path, ShellSyntax syntax) {
    auto& draft = draft_of(path);
    if (!draft.exists && !draft.text.has_block()) return nullptr;
    if (!draft.scripts.contains(syntax))
      draft.scripts[syntax] =
          draft.is_readable ? formats::read_shell_script(draft.text.outline(kBlockCommand), syntax)
                            : formats::ShellScript{.error_line = 1};
    if (!draft.syntax) draft.syntax = syntax;
    return &draft.scripts.at(syntax);
  }

  bool insert(const StartupPlace& place) {
    auto& draft = draft_of(place.file);
    draft.scripts.clear();
    return draft.text.insert_block(place.line);
  }

  // An existing block also serves earlier repairs. It is removed only if it never runs, or if the
  // shell is certain to reach a later one in the same file.
  bool is_superseded(Draft& draft, int line, const std::vector<StartupPlace>& reached) {
    const auto& statements = script_at(draft.path, draft.syntax.value())->body.children;
    const auto is_top_level = [&](int number) {
      return has_with(statements, &formats::ShellNode::line, number);
    };
    const auto is_reached = [&](int number) {
      return any(reached, [&](const StartupPlace& place) {
        return place.line == number && &draft_of(place.file) == &draft;
      });
    };
    const auto& rows = draft.text.lines();
    if (!is_top_level(line)) return false;
    for (int number = 1; std::cmp_less_equal(number, rows.size()); ++number) {
      const auto& row = rows[static_cast<std::size_t>(number - 1)];
      if (number != line && row.is_block() && is_reached(number) &&
          (!is_reached(line) || (number > line && is_top_level(number))))
        return true;
      if (number > line && matches_any(row.text, {"*return*", "*exec *", "*exit*"})) return false;
    }
    return false;
  }

  void drop_needless_blocks() {
    for (auto& [real, draft] : drafts_) {
      for (int line = 1; std::cmp_less_equal(line, draft.text.lines().size()); ++line) {
        const auto& row = draft.text.lines()[static_cast<std::size_t>(line - 1)];
        if (!row.is_block() || (row.number != 0 && !is_superseded(draft, line, walk().blocks)))
          continue;
        const auto kept = draft.text;
        draft.text.erase_block(line);
        draft.scripts.clear();
        if (!walk().uncovered) {
          --line;
          continue;
        }
        draft.text = kept;
        draft.scripts.clear();
      }
    }
  }

  Result<Strings> write() {
    Strings files;
    for (const auto& place : walk().blocks) {
      auto& draft = draft_of(place.file);
      if (has(files, draft.path)) continue;
      constexpr std::array kDialects = {environment::Dialect::sh, environment::Dialect::fish,
                                        environment::Dialect::csh};
      const auto dialect = kDialects.at(static_cast<std::size_t>(draft.syntax.value()));
      std::vector<BlockLine> added;
      added.reserve(actions_.size());
      for (const auto& action : actions_)
        added.push_back({environment::startup_line(action, dialect),
                         action.kind <= Action::Kind::unset ? action.arguments[0] : ""});
      TRY(changes_.edit(draft.path, [&](const std::string&) { return draft.text.with(added); }));
      files.push_back(draft.path);
    }
    return files;
  }

  std::vector<Action> actions_;
  const os::Environment& environment_;
  ChangeSet& changes_;
  os::Reader& reader_ = changes_.reader();
  std::vector<std::pair<ShellStart, Doubt>> starts_;
  std::map<std::string, Draft> drafts_;  // By their real paths.
};

// The start-up files that the survey found to set the wrong values.
Strings origins_of(const std::vector<Action>& actions, const Machine& machine) {
  Strings files;
  for (const auto& action : actions) {
    const auto* variable = machine.variable(action.arguments[0]);
    if (variable == nullptr || action.kind == Action::Kind::prepend) continue;
    for (const auto& origin : variable->origins) {
      if (action.kind != Action::Kind::drop || origin.value == action.arguments[1])
        add_once(files, origin.file);
    }
  }
  return files;
}

Result<PersistedVariables> persist_for_python(const std::vector<Action>& actions,
                                              const Machine& machine, const std::string& shell,
                                              ChangeSet& changes) {
  const auto file = TRY(persist_in_activation(actions, *machine.python, shell, changes));
  const auto note = file + " takes effect when that environment is next activated";
  return PersistedVariables{{file}, {note}, is_python_activated(machine)};
}

Result<PersistedVariables> persist_in_environment(const std::vector<Action>& actions,
                                                  const Machine& machine,
                                                  const os::Environment& environment,
                                                  ChangeSet& changes) {
  const auto shell = own_shell(environment);
  // The start-up files may activate it themselves, and then set the variables again.
  BlockPlacer files(actions, environment, changes);
  files.judge(shell, Doubt::assignments);
  if (const auto walk = files.walk(machine.python->prefix); !walk.conflict.empty())
    return files.refusal(walk.conflict, walk.conflict_place);
  return persist_for_python(actions, machine, shell, changes);
}

}  // namespace

Result<PersistedVariables> persist_variables(const std::vector<Action>& actions,
                                             const Machine& machine,
                                             const os::Environment& environment,
                                             ChangeSet& changes) {
  if (actions.empty()) return {};
  auto& reader = changes.reader();
  const auto shell = own_shell(environment);
  if (machine.platform.home.empty() || !reader.is_folder(machine.platform.home))
    return fail("there is no home folder to keep variables in");
  if (shell.empty())
    return fail("cudamedic does not know the start-up files of " + environment.get("SHELL"));
  if (any(actions, [](const Action& action) { return contains(action.arguments.back(), "\n"); }))
    return fail("a start-up line cannot hold a path with a line end");
  if (const auto folder = environment_folder_in(actions, reader); !folder.empty()) {
    const bool has_scripts =
        machine.python && matches_any(machine.python->kind, {"conda", "venv", "uv"});
    auto persisted = has_scripts ? persist_in_environment(actions, machine, environment, changes)
                                 : fail("there is no environment to activate");
    if (!persisted)
      persisted.error().message += fmt::format(
          ", and {} must not be on every shell's path; put `cudamedic run --` before the command "
          "instead",
          folder);
    return persisted;
  }
  const auto origins = origins_of(actions, machine);
  const auto judged = [&](Doubt doubt) {
    BlockPlacer placer(actions, environment, changes);
    placer.judge(shell, doubt);
    for (const auto& file : origins) {
      if (const auto other = reader_of_startup_file(file); !other.empty())
        placer.judge(other, Doubt::assignments);
    }
    return placer;
  };
  // A value that is wrong only in a conda environment is repaired there and nowhere else.
  const bool is_in_conda =
      is_python_activated(machine) && machine.python->kind == "conda" && shell != "csh";
  const auto seen = is_in_conda ? judged(Doubt::assignments).walk() : StartupWalk();
  const bool is_only_conda = is_in_conda && !seen.uncovered && seen.blocks.empty();
  PersistedVariables persisted;
  const auto is_conda_script = [](const auto& file) { return contains(file, "/activate.d/"); };
  if (is_only_conda || (is_in_conda && any(origins, is_conda_script)))
    persisted = TRY(persist_for_python(actions, machine, shell, changes));
  if (is_only_conda) return persisted;
  const auto files = TRY(judged(Doubt::inherited).place());
  append(persisted.files, files);
  for (const auto& file : files) persisted.notes.push_back(file + " takes effect in a new shell");
  return persisted;
}

os::Environment new_shell_environment(const os::Environment& environment, os::Reader& reader) {
  const auto shell = own_shell(environment);
  if (shell.empty()) return environment;
  std::map<std::string, formats::ShellScript> scripts;
  const auto script_at = [&](const std::string& path,
                             ShellSyntax syntax) -> const formats::ShellScript* {
    if (!scripts.contains(path)) {
      const auto text = reader.try_text(path, kLongestScript);
      if (!text) return nullptr;
      scripts[path] = formats::read_shell_script(*text, syntax);
    }
    return &scripts.at(path);
  };
  return walk_startup({.start = {shell}, .script_at = script_at}, environment, reader).environment;
}

}  // namespace cudamedic::repair
