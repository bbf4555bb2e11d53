#include "repair/startup_walk.hpp"

#include <fmt/format.h>

#include <list>
#include <span>

#include "repair/assignment_effect.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::repair {
namespace {

// One way through the files, or several that have been joined.
struct Way {
  ShellVariables variables;
  bool is_undone = false;     // By something that the user's files ran.
  bool is_inherited = false;  // By the parent process, or by a system file.
  std::optional<UncoveredWay> uncovered;
  // If `exit` follows, the last program was the user's session, as tmux is in `tmux; exit`.
  std::optional<UncoveredWay> uncovered_at_program;
  std::string shell_of_program;
};

using Ways = std::optional<Way>;

Ways joined(Ways one, const Ways& other) {
  if (!one || !other) return one ? one : other;
  one->variables.merge(other->variables);
  one->is_undone = one->is_undone || other->is_undone;
  one->is_inherited = one->is_inherited || other->is_inherited;
  if (!one->uncovered) one->uncovered = other->uncovered;
  if (!one->uncovered_at_program) one->uncovered_at_program = other->uncovered_at_program;
  if (one->shell_of_program.empty()) one->shell_of_program = other->shell_of_program;
  return one;
}

// The ways that go on after a statement, by its exit status.
struct Outcome {
  Ways success, failure;

  [[nodiscard]] Ways either() const { return joined(success, failure); }
};

Outcome any_status(const Ways& ways) { return {ways, ways}; }

bool is_prompt_hook(std::string_view name) {
  return matches_any(
      name, {"precmd", "preexec", "postcmd", "*fish_prompt", "*fish_preexec", "fish_greeting"});
}

// NOLINTBEGIN(misc-no-recursion): as deep as the tree, kDeepestCall times over.
class StartupWalker {
 public:
  using Doubt = StartupQuestion::Doubt;
  using Kind = formats::ShellNode::Kind;
  using Role = StartupFile::Role;

  StartupWalker(const StartupQuestion& question, const os::Environment& environment,
                os::Reader& reader)
      : question_(&question), environment_(&environment), reader_(&reader) {}

  StartupWalk run() && {
    Ways ways = Way{ShellVariables(question_->start, *environment_), false,
                    question_->doubt == Doubt::inherited};
    for (auto file : startup_sequence(question_->start, *environment_, *reader_)) {
      if (!ways) break;
      if (file.path.starts_with('$')) {
        const auto folder = ways->variables.resolve("${ZDOTDIR:-$HOME}", syntax());
        const auto inherited = environment_->get("ZDOTDIR");
        if (!folder && inherited.empty())
          note_obstacle("cudamedic cannot tell what it makes ZDOTDIR; export that, and try again",
                        {join_path(environment_->get("HOME"), ".zshenv")});
        file.path = join_path(folder.value_or(inherited), file_name(file.path));
      }
      ways = read_file(file, *ways);
    }
    if (ways) {
      walk_.uncovered = walk_.uncovered ? walk_.uncovered : ways->uncovered;
      walk_.environment = ways->variables.environment();
      if (question_->start.is_interactive) check_prompt_hooks(*ways);
    } else {
      walk_.environment = *environment_;
    }
    return std::move(walk_);
  }

 private:
  static constexpr std::size_t kDeepestCall = 12;
  static constexpr int kMostSteps = 20000;

  // A file that is being read, or a function that is being run.
  struct Frame {
    StartupFile file;
    bool is_function = false;
    std::vector<int> lines;  // Of the statements that are under way, where they start a line.
    Ways returned;
  };

  [[nodiscard]] formats::ShellSyntax syntax() const {
    if (question_->start.shell == "fish") return formats::ShellSyntax::fish;
    return question_->start.shell == "csh" ? formats::ShellSyntax::csh : formats::ShellSyntax::sh;
  }
  [[nodiscard]] StartupPlace here() const { return {frames_.back().file.path, line_}; }
  [[nodiscard]] bool is_in_system_file() const { return frames_.front().file.role == Role::system; }
  [[nodiscard]] static bool is_own_file(const Frame& frame) {
    return !frame.is_function && frame.file.role != Role::system;
  }

  void note_obstacle(const std::string& what, const StartupPlace& place) {
    if (!walk_.obstacle.empty()) return;
    walk_.obstacle = what;
    walk_.obstacle_place = place;
  }

  void apply(Effect effect, Way& way) {
    const bool counts = effect == Effect::undoes
                            ? question_->doubt != Doubt::assignments || !is_in_system_file()
                            : effect == Effect::unknown && question_->doubt != Doubt::assignments &&
                                  !is_in_system_file();
    if (!counts || (!question_->activated_prefix.empty() && !is_activated_)) return;
    if (is_at_prompt_ || is_activated_) note_obstacle("it sets the variable again", here());
    (is_in_system_file() ? way.is_inherited : way.is_undone) = true;
    way.uncovered.reset();
  }

  // The block has to run before this point if it has not run since it was undone.
  void leave(Way& way, bool is_end_of_file, bool takes_inherited) {
    if (!way.is_undone && !(way.is_inherited && takes_inherited)) return;
    UncoveredWay uncovered{here()};
    if (is_end_of_file) uncovered.places.push_back({frames_.back().file.path, 0});
    for (auto frame = frames_.rbegin(); frame != frames_.rend() && !is_end_of_file; ++frame) {
      std::vector<StartupPlace> places;
      for (const int line : frame->lines) places.push_back({frame->file.path, line});
      if (is_own_file(*frame) || is_within(frame->file.path, environment_->get("HOME")))
        uncovered.places.insert(uncovered.places.begin(), places.begin(), places.end());
      if (is_own_file(*frame)) break;
    }
    way.uncovered = std::move(uncovered);
    way.is_undone = way.is_inherited = false;
  }

  Ways run_frame(Frame frame, const formats::ShellNode& body, const Way& way) {
    const int line = line_;
    frames_.push_back(std::move(frame));
    auto ways = walk(body, way).either();
    if (ways && is_own_file(frames_.back()))
      leave(*ways, true, frames_.back().file.role == Role::usual);
    ways = joined(std::move(ways), frames_.back().returned);
    frames_.pop_back();
    line_ = line;
    return ways;
  }

  Ways read_file(const StartupFile& file, const Way& way) {
    static const formats::ShellScript empty;
    const auto* script = question_->script_at(file.path, syntax());
    if (script == nullptr) script = &empty;
    if (script->error_line != 0 && file.role != Role::system)
      note_obstacle("cudamedic cannot follow the file from here on",
                    {file.path, script->error_line});
    auto ways = run_frame({file}, script->body, way);
    if (ways && script->error_line != 0 && !frames_.empty()) apply(Effect::unknown, *ways);
    return ways;
  }

  Outcome walk(const formats::ShellNode& node, const Ways& ways) {
    if (!ways) return {};
    ++steps_;
    const auto& children = node.children;
    switch (node.kind) {
      case Kind::command:
        line_ = node.line;
        return run_command(node.words, *ways);
      case Kind::sequence:
        return walk_sequence(node, ways);
      case Kind::both:
      case Kind::either:
        return walk_list(node, ways);
      case Kind::negation: {
        auto outcome = walk(children[0], ways);
        return {outcome.failure, outcome.success};
      }
      case Kind::pipeline:
        // zsh and fish run the last command in the shell itself, as in `direnv hook | source`.
        return any_status(matches_any(question_->start.shell, {"zsh", "fish"})
                              ? walk(children.back(), ways).either()
                              : ways);
      case Kind::branch: {
        const auto condition = walk(children[0], ways);
        return any_status(joined(walk(children[1], condition.success).either(),
                                 walk(children[2], condition.failure).either()));
      }
      case Kind::for_each:
        return any_status(walk_items(node, ways));
      case Kind::repeat: {
        const auto tested = walk(children[0], ways).either();
        return any_status(joined(tested, walk_loop_body(children[1], tested)));
      }
      case Kind::selection:
        return any_status(walk_arms(node, *ways));
      case Kind::function:
        return any_status(define(node, *ways));
      default:
        return any_status(ways);
    }
  }

  Outcome walk_sequence(const formats::ShellNode& node, const Ways& ways) {
    Outcome outcome{ways};
    for (const auto& child : node.children) {
      if (is_own_file(frames_.back()) && frames_.back().lines.empty()) steps_ = 0;
      if (child.starts_line) frames_.back().lines.push_back(child.line);
      outcome = walk(child, outcome.either());
      if (child.starts_line) frames_.back().lines.pop_back();
    }
    return outcome;
  }

  Outcome walk_list(const formats::ShellNode& node, const Ways& ways) {
    const auto first = walk(node.children[0], ways);
    if (node.kind == Kind::both) {
      const auto second = walk(node.children[1], first.success);
      return {second.success, joined(first.failure, second.failure)};
    }
    const auto second = walk(node.children[1], first.failure);
    return {joined(first.success, second.success), second.failure};
  }

  Ways walk_loop_body(const formats::ShellNode& body, const Ways& ways) {
    auto outer = std::exchange(left_loop_body_, {});
    const auto ended = walk(body, ways).either();
    return joined(ended, std::exchange(left_loop_body_, std::move(outer)));
  }

  // None when the word's value is unknown.
  std::optional<Strings> items_of(const std::string& word, const Way& way) {
    // zsh's qualifiers, as in *.zsh(N), only narrow a pattern.
    const bool is_qualified = syntax() == formats::ShellSyntax::sh && matches(word, "*[!$](*)");
    const auto value =
        way.variables.resolve(is_qualified ? word.substr(0, word.rfind('(')) : word, syntax());
    if (!value || matches_any(*value, {"*{*{*", "*{*..*}*", "*:*", "* *", "*[*][*]*"}))
      return std::nullopt;
    Strings items;
    const auto listed = after(*value, "{");
    for (const auto choice : split(before(listed, "}"), ",")) {
      const auto item = fmt::format("{}{}{}", before(*value, "{"), choice, after(listed, "}"));
      append(items,
             item.find_first_of("*?[") == std::string::npos
                 ? Strings{item}
                 : reader_->glob(item.starts_with('/') ? "/" : environment_->get("HOME"), item));
    }
    return items;
  }

  Ways walk_items(const formats::ShellNode& node, Ways ways) {
    const std::string unknown(1, formats::kUnknownText);
    for (const auto& word : std::span(node.words).subspan(1)) {
      const auto items = ways && steps_ < kMostSteps ? items_of(word, *ways) : std::nullopt;
      for (const auto& item : items.value_or(Strings{unknown})) {
        if (!ways) return ways;
        ways->variables.assign(node.words[0], item);
        // An earlier `break` may have skipped this turn.
        ways =
            joined(walk_loop_body(node.children[0], ways), items && !has_broken_ ? Ways() : ways);
      }
    }
    return ways;
  }

  Ways walk_arms(const formats::ShellNode& node, const Way& way) {
    const auto subject = way.variables.expand(node.words[0], syntax());
    Ways ways;
    for (const auto& arm : node.children) {
      bool is_taken = false;
      bool may_be_taken = arm.words.empty() || !is_certain(subject);
      for (const auto& word : arm.words) {
        const auto pattern = way.variables.expand(word, syntax());
        may_be_taken = may_be_taken || !is_certain(pattern);
        is_taken = is_taken || pattern == "*" ||
                   (is_certain(subject + pattern) && matches(subject, pattern));
      }
      if (is_taken || may_be_taken)
        ways = joined(std::move(ways), walk(arm.children[0], way).either());
      if (is_taken) return ways;
    }
    return joined(std::move(ways), way);
  }

  Ways define(const formats::ShellNode& node, const Way& way) {
    const auto& name = node.words[0];
    functions_[name] = {frames_.back().file.path, &node.children.front()};
    if (any(node.words, is_prompt_hook)) hooks_.push_back(name);
    return name.empty() ? call({name}, way) : way;
  }

  // Code in a string, as in an alias or PROMPT_COMMAND, becomes a function that stands at this
  // line.
  void define_from_text(const std::string& name, std::string code) {
    std::erase(code, formats::kUncertainMark);
    const std::string padding(static_cast<std::size_t>(std::max(line_ - 1, 0)), '\n');
    const auto& script =
        quoted_code_.emplace_back(formats::read_shell_script(padding + code, syntax()));
    functions_[name] = {frames_.back().file.path, &script.body};
  }

  void define_aliases(const Strings& command, const Way& way) {
    Strings definitions;
    for (const auto& word : std::span(command).subspan(1))
      definitions.push_back(way.variables.expand(word, syntax()));
    if (definitions.size() > 1 && syntax() != formats::ShellSyntax::sh)
      definitions = {definitions[0] + "=" +
                     join({definitions.begin() + 1, definitions.end()}, " ")};
    for (const auto& definition : definitions) {
      const std::string name(before(definition, "="));
      const std::string code(after(definition, "="));
      // The usual ones only add options to the command of their own name.
      if (code.empty() || has(words(code, " ;"), name)) continue;
      define_from_text(name, code);
      if (is_prompt_hook(name)) hooks_.push_back(name);
    }
  }

  [[nodiscard]] bool is_too_deep() const {
    return frames_.size() > kDeepestCall || steps_ > kMostSteps;
  }

  Ways call(const Strings& command, Way way) {
    if (is_too_deep()) {
      apply(Effect::unknown, way);
      return way;
    }
    const auto caller = way.variables;
    for (std::size_t at = 1; at < 4; ++at)
      way.variables.assign(std::to_string(at),
                           at < command.size() ? caller.expand(command[at], syntax()) : "");
    const auto [file, body] = functions_.at(command[0]);
    auto ways = run_frame({{file}, true}, *body, way);
    for (const auto* name : {"1", "2", "3"}) {
      if (ways) ways->variables.assign(name, caller.get(name));
    }
    return ways;
  }

  Ways source(const std::string& word, Way way) {
    const auto name = way.variables.resolve(word, syntax());
    const auto path = normal_path(join_path(environment_->get("HOME"), name.value_or("")));
    const auto& prefix = question_->activated_prefix;
    if (!prefix.empty() && is_within(path, prefix + "/bin")) {
      is_activated_ = true;
      return way;
    }
    const auto family = reader_of_startup_file(path);
    auto role = family.empty() || is_in_system_file() ? Role::system : Role::personal;
    if (role == Role::personal && path.ends_with("/.bashrc")) role = Role::usual;
    // The system's completion scripts are long, and set nothing of ours.
    if (contains(path, "completion") && !is_within(path, environment_->get("HOME"))) return way;
    const bool is_open = any(
        frames_, [&](const Frame& frame) { return !frame.is_function && frame.file.path == path; });
    if (name && !is_open && (role != Role::system || !is_too_deep())) {
      if (question_->script_at(path, syntax()) != nullptr) return read_file({path, role}, way);
      // It may exist on another machine that shares this home.
      if (is_within(path, environment_->get("HOME"))) return way;
    }
    if (is_open) return way;
    // A folder that a command works out is most often the file's own, as with dirname.
    const auto written = way.variables.expand(word, syntax());
    const auto beside = parent_path(reader_->future_real_path(frames_.back().file.path)) +
                        written.substr(written.rfind(formats::kUnknownText) + 1);
    const bool is_beside =
        !name && !is_too_deep() && question_->script_at(beside, syntax()) != nullptr;
    auto ways = is_beside ? joined(read_file({beside, Role::system}, way), way) : way;
    apply(Effect::unknown, *ways);
    return ways;
  }

  void assign(const formats::ShellAssignment& assignment, Way& way) {
    const auto name = way.variables.resolve(assignment.name, syntax());
    if (!name || !is_plain_text(*name, "")) return apply(Effect::unknown, way);
    const auto expand = [&](const auto& lookup) {
      return assignment.value
                 ? std::optional(formats::expand_shell_value(*assignment.value, lookup, syntax()))
                 : std::nullopt;
    };
    for (const auto& action : question_->actions) {
      if (action.arguments[0] != *name || assignment.is_local) continue;
      apply(effect_on(action, expand([&](const std::string& other) {
                        return other == *name ? std::string(kEarlierEntries)
                                              : way.variables.get(other);
                      }),
                      *reader_),
            way);
      if (assignment.is_read_only) note_obstacle("it makes " + *name + " read-only", here());
    }
    if (matches_any(*name, {"PROMPT_COMMAND", "precmd_functions", "preexec_functions"})) {
      const auto code = expand([&](const std::string& other) {
        return other == *name ? std::string("true") : way.variables.get(other);
      });
      // A list's items are between colons.
      append(hooks_, to_strings(words(code.value_or(""), " ;:")));
      define_from_text(hooks_.emplace_back(fmt::format("hook {}", hooks_.size())),
                       code.value_or(""));
    }
    auto value = expand([&](const std::string& other) { return way.variables.get(other); });
    way.variables.assign(*name, std::move(value), assignment.is_exported);
  }

  // The shell that the command starts in place of this one; empty when it starts none.
  [[nodiscard]] std::string shell_started_by(const Strings& command, const Way& way) const {
    for (const auto& word : command) {
      if (word == "-c") break;
      const auto value = way.variables.resolve(word, syntax()).value_or(word);
      for (const auto piece : words(value, " ()`\"")) {
        if (auto family = shell_family(piece); !family.empty()) return family;
      }
    }
    return "";
  }

  Outcome hand_over(const Strings& command, Way way) {
    if (is_in_system_file()) return any_status(way);
    if (const auto next = shell_started_by(command, way); !next.empty()) {
      add_once(walk_.next_shells, next);
      const bool moves_files =
          next == "zsh" && question_->start.shell != "zsh" &&
          known_text(way.variables.get("ZDOTDIR")) != environment_->get("ZDOTDIR");
      if (moves_files || has(command, "--rcfile") || has(command, "--init-file"))
        note_obstacle("the shell that it starts reads other files than the usual ones", here());
    }
    leave(way, false, true);
    if (!walk_.uncovered) walk_.uncovered = way.uncovered;
    return command[0] == "exec" ? Outcome() : any_status(way);
  }

  Outcome leave_frame(Way way) {
    auto& frame = frames_.back();
    if (is_own_file(frame)) leave(way, false, frame.file.role == Role::usual);
    frame.returned = joined(std::move(frame.returned), way);
    return {};
  }

  // The commands that change which statement runs next.
  std::optional<Outcome> run_jump(const Strings& command, const Way& way) {
    const auto& verb = command[0];
    // `exit` ends only the file in fish and csh.
    if (verb == "logout" || (verb == "exit" && syntax() == formats::ShellSyntax::sh)) {
      if (is_in_system_file()) return any_status(way);
      if (!walk_.uncovered) walk_.uncovered = way.uncovered_at_program;
      if (!way.shell_of_program.empty()) add_once(walk_.next_shells, way.shell_of_program);
      return Outcome();
    }
    if (verb == "return" || verb == "exit") return leave_frame(way);
    if (verb == "break" || verb == "continue") {
      has_broken_ = has_broken_ || verb == "break";
      left_loop_body_ = joined(std::move(left_loop_body_), way);
      return Outcome();
    }
    if (verb == "goto") note_obstacle("cudamedic cannot follow a goto", here());
    const bool is_shell = !shell_started_by({verb}, way).empty() && !contains(verb, " ") &&
                          std::ranges::all_of(std::span(command).subspan(1), [](const auto& word) {
                            return has(Pieces{"-l", "-i", "-il", "-li", "--login"}, word);
                          });
    if ((verb == "exec" && command.size() > 1) || is_shell) return hand_over(command, way);
    return std::nullopt;
  }

  Outcome run_command(Strings command, Way way) {
    if (const auto assignments = formats::assignments_of(command, syntax()); !assignments.empty()) {
      for (const auto& assignment : assignments) assign(assignment, way);
      return any_status(way);
    }
    while (command.size() > 1 &&
           (has(Pieces{"builtin", "command", "time"}, command[0]) ||
            !formats::assignments_of({command[0]}, formats::ShellSyntax::sh).empty()))
      command.erase(command.begin());
    if (command.empty()) return any_status(way);
    const auto& verb = command[0];
    if (verb == kBlockCommand) {
      add_once(walk_.blocks, here());
      return {Way{.variables = way.variables,
                  .uncovered_at_program = way.uncovered_at_program,
                  .shell_of_program = way.shell_of_program}};
    }
    const auto exists = [&](const std::string& path) {
      return question_->script_at(path, syntax()) != nullptr;
    };
    if (const auto answer = way.variables.decide(command, syntax(), exists))
      return *answer ? Outcome{way} : Outcome{{}, way};
    if (auto outcome = run_jump(command, way)) return std::move(*outcome);
    if (const auto file = formats::sourced_file(command)) return any_status(source(*file, way));
    return any_status(run_other_command(command, std::move(way)));
  }

  Ways run_other_command(const Strings& command, Way way) {
    const auto& verb = command[0];
    if (verb == "add-zsh-hook") hooks_.push_back(command.back());
    const bool is_conda = matches_any(verb, {"conda", "*mamba"});
    if (is_conda && has(command, "activate") && !question_->activated_prefix.empty())
      is_activated_ = true;
    // These are functions, which change the shell by evaluating what a program prints.
    const bool is_unread =
        is_conda || has(Pieces{"eval", "module", "ml", "spack", "emulate"}, verb);
    if (!is_unread && functions_.contains(verb)) return call(command, way);
    if (verb == "alias") {
      define_aliases(command, way);
      return way;
    }
    if (verb == "eval") {
      // Code that is written out can be followed.
      const auto code =
          way.variables.expand(join({command.begin() + 1, command.end()}, " "), syntax());
      if (is_certain(code)) {
        define_from_text(verb, code);
        return call({verb}, way);
      }
    }
    note_program(command, way);
    // A command that is handed the variable's name, such as `read`, may set it.
    const bool names_variable = any(question_->actions, [&](const Action& action) {
      return has(command, action.arguments[0]) ||
             (verb == "eval" && contains(join(command, " "), action.arguments[0] + "="));
    });
    if (names_variable && !has(Pieces{"set", "echo", "printenv", "contains"}, verb))
      apply(Effect::undoes, way);
    if (is_unread || verb.starts_with('$') || verb.starts_with("\"$")) apply(Effect::unknown, way);
    return way;
  }

  void note_program(const Strings& command, Way& way) {
    if (is_in_system_file() ||
        has(Pieces{"echo", "printf", "clear", "sleep", "[", "[[", "test"}, command[0]))
      return;
    auto at_program = way;
    leave(at_program, false, true);
    way.uncovered_at_program = std::move(at_program.uncovered);
    way.shell_of_program = shell_started_by(command, way);
  }

  // What runs before each prompt comes after any block.
  void check_prompt_hooks(const Way& way) {
    auto question = *question_;
    question.doubt = Doubt::assignments;
    const auto* asked = std::exchange(question_, &question);
    is_at_prompt_ = true;
    frames_.push_back({{environment_->get("HOME"), Role::personal}, true});
    for (const auto& name : Strings(hooks_)) {
      steps_ = 0;
      if (functions_.contains(name)) call({name}, way);
    }
    frames_.pop_back();
    question_ = asked;
  }

  const StartupQuestion* question_;
  const os::Environment* environment_;
  os::Reader* reader_;
  StartupWalk walk_;
  std::vector<Frame> frames_;
  std::map<std::string, std::pair<std::string, const formats::ShellNode*>>
      functions_;  // With their files.
  std::list<formats::ShellScript> quoted_code_;
  Strings hooks_;
  Ways left_loop_body_;
  int line_ = 0;
  int steps_ = 0;
  bool has_broken_ = false;
  bool is_activated_ = false;
  bool is_at_prompt_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

StartupWalk walk_startup(const StartupQuestion& question, const os::Environment& environment,
                         os::Reader& reader) {
  return StartupWalker(question, environment, reader).run();
}

}  // namespace cudamedic::repair
