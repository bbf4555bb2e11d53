#include "repair/startup_walk.hpp"

#include <list>

#include "util/path.hpp"

namespace cudamedic::repair {
namespace {

using formats::ShellNode;

// What an assignment in a start-up file does to one line of cudamedic's block.
enum class Effect : std::uint8_t { none, unknown, undoes };

// Placeholder for the entries that a list held before an assignment.
constexpr std::string_view kEarlierEntries = "\x02";

// Whether `entry` has a file of the same name as one in the folders that the block puts first.
bool hides(const std::string& entry, const std::string& folders, os::Reader& reader) {
  const auto names = reader.list(entry);
  return any(words(folders, ":"), [&](std::string_view folder) {
    return folder != entry &&
           any(reader.list(folder), [&](const auto& name) { return has(names, name); });
  });
}

// `value` is the variable's new, expanded value; none when it is unset.
Effect effect_on(const Action& action, const std::optional<std::string>& value,
                 os::Reader& reader) {
  const auto& wanted = action.arguments.back();
  if (!value)
    return action.kind == Action::Kind::unset || action.kind == Action::Kind::drop ? Effect::none
                                                                                   : Effect::undoes;
  if (*value == kEarlierEntries) return Effect::none;
  if (action.kind <= Action::Kind::unset)
    return action.kind == Action::Kind::set && known_text(*value) == wanted ? Effect::none
                                                                            : Effect::undoes;
  const bool is_prepend = action.kind == Action::Kind::prepend;
  if (is_prepend && !contains(*value, kEarlierEntries)) return Effect::undoes;
  auto effect = Effect::none;
  for (const auto piece : words(is_prepend ? before(*value, kEarlierEntries) : *value, ":\x02")) {
    const auto entry = known_text(std::string(piece));
    if (!entry) effect = Effect::unknown;
    if (entry && (is_prepend ? hides(*entry, wanted, reader) : *entry == wanted))
      return Effect::undoes;
  }
  return effect;
}

// The state along one execution path through the files, or along several that have been joined.
struct Flow {
  ShellVariables variables;
  bool is_undone = false;     // By something that the user's files ran.
  bool is_inherited = false;  // By the parent process, or by a system file.
  std::optional<UncoveredPath> uncovered;
  // If `exit` follows, the last program was the user's session, as tmux is in `tmux; exit`.
  std::optional<UncoveredPath> uncovered_at_program;
  std::string shell_of_program;
};

using Flows = std::optional<Flow>;

Flows joined(Flows one, const Flows& other) {
  if (!one || !other) return one ? one : other;
  one->variables.merge(other->variables);
  one->is_undone = one->is_undone || other->is_undone;
  one->is_inherited = one->is_inherited || other->is_inherited;
  if (!one->uncovered) one->uncovered = other->uncovered;
  if (!one->uncovered_at_program) one->uncovered_at_program = other->uncovered_at_program;
  if (one->shell_of_program.empty()) one->shell_of_program = other->shell_of_program;
  return one;
}

// The flows that continue after a statement, by its exit status.
struct Outcome {
  Flows success, failure;

  [[nodiscard]] Flows either() const { return joined(success, failure); }
};

Outcome any_status(const Flows& flows) { return {flows, flows}; }

bool is_prompt_hook(std::string_view name) {
  return matches_any(
      name, {"precmd", "preexec", "postcmd", "*fish_prompt", "*fish_preexec", "fish_greeting"});
}

// NOLINTBEGIN(misc-no-recursion): as deep as the tree, kDeepestCall times over.
class StartupWalker {
 public:
  using Doubt = StartupQuestion::Doubt;
  using Kind = ShellNode::Kind;
  using Role = StartupFile::Role;

  StartupWalker(StartupQuestion question, const os::Environment& environment, os::Reader& reader)
      : question_(std::move(question)), environment_(environment), reader_(reader) {}

  StartupWalk run() && {
    Flows flows = Flow{ShellVariables(question_.start, environment_), false,
                       question_.doubt == Doubt::inherited};
    for (auto file : startup_sequence(question_.start, environment_, reader_)) {
      if (!flows) break;
      if (file.path.starts_with('$')) {
        const auto folder = flows->variables.resolve("${ZDOTDIR:-$HOME}", syntax());
        const auto inherited = environment_.get("ZDOTDIR");
        if (!folder && inherited.empty())
          note_conflict(
              "cudamedic cannot tell what this file sets ZDOTDIR to; export that, and try again",
              {join_path(home_, ".zshenv")});
        file.path = join_path(folder.value_or(inherited), file_name(file.path));
      }
      flows = read_file(file, *flows);
    }
    walk_.environment = environment_;
    if (flows) {
      if (!walk_.uncovered) walk_.uncovered = flows->uncovered;
      walk_.environment = flows->variables.environment();
      if (question_.start.is_interactive) check_prompt_hooks(*flows);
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
    std::vector<int> lines;  // Of the enclosing statements that start a line.
    Flows returned;
  };

  [[nodiscard]] ShellSyntax syntax() const {
    if (question_.start.shell == "fish") return ShellSyntax::fish;
    return question_.start.shell == "csh" ? ShellSyntax::csh : ShellSyntax::sh;
  }
  [[nodiscard]] StartupPlace here() const { return {frames_.back().file.path, line_}; }
  [[nodiscard]] bool is_in_system_file() const { return frames_.front().file.role == Role::system; }
  [[nodiscard]] static bool is_own_file(const Frame& frame) {
    return !frame.is_function && frame.file.role != Role::system;
  }

  [[nodiscard]] bool has_script(const std::string& path) const {
    return question_.script_at(path, syntax()) != nullptr;
  }

  void note_conflict(const std::string& what, const StartupPlace& place) {
    if (!walk_.conflict.empty()) return;
    walk_.conflict = what;
    walk_.conflict_place = place;
  }

  void apply(Effect effect, Flow& flow) {
    const bool is_strict = question_.doubt != Doubt::assignments;
    const bool counts = effect == Effect::undoes
                            ? is_strict || !is_in_system_file()
                            : effect == Effect::unknown && is_strict && !is_in_system_file();
    if (!counts || (!question_.activated_prefix.empty() && !is_activated_)) return;
    if (is_at_prompt_ || is_activated_) note_conflict("it sets the variable again", here());
    (is_in_system_file() ? flow.is_inherited : flow.is_undone) = true;
    flow.uncovered.reset();
  }

  // The block has to run before this point if it has not run since it was undone.
  void leave(Flow& flow, bool is_end_of_file, bool takes_inherited) {
    if (!flow.is_undone && !(flow.is_inherited && takes_inherited)) return;
    UncoveredPath uncovered{here()};
    if (is_end_of_file) uncovered.places.push_back({frames_.back().file.path, 0});
    for (auto frame = frames_.rbegin(); frame != frames_.rend() && !is_end_of_file; ++frame) {
      std::vector<StartupPlace> places;
      for (const int line : frame->lines) places.push_back({frame->file.path, line});
      if (is_own_file(*frame) || is_within(frame->file.path, home_))
        uncovered.places.insert(uncovered.places.begin(), places.begin(), places.end());
      if (is_own_file(*frame)) break;
    }
    flow.uncovered = std::move(uncovered);
    flow.is_undone = flow.is_inherited = false;
  }

  Flows run_frame(Frame frame, const ShellNode& body, const Flow& flow) {
    const int line = line_;
    frames_.push_back(std::move(frame));
    auto flows = walk(body, flow).either();
    if (flows && is_own_file(frames_.back()))
      leave(*flows, true, frames_.back().file.role == Role::usual);
    flows = joined(std::move(flows), frames_.back().returned);
    frames_.pop_back();
    line_ = line;
    return flows;
  }

  Flows read_file(const StartupFile& file, const Flow& flow) {
    static const formats::ShellScript empty;
    const auto* script = question_.script_at(file.path, syntax());
    if (script == nullptr) script = &empty;
    if (script->error_line != 0 && file.role != Role::system)
      note_conflict("cudamedic cannot follow the file from here on",
                    {file.path, script->error_line});
    auto flows = run_frame({file}, script->body, flow);
    if (flows && script->error_line != 0 && !frames_.empty()) apply(Effect::unknown, *flows);
    return flows;
  }

  Outcome walk(const ShellNode& node, const Flows& flows) {
    if (!flows) return {};
    ++steps_;
    const auto& children = node.children;
    switch (node.kind) {
      case Kind::command:
        line_ = node.line;
        return run_command(node.words, *flows);
      case Kind::sequence:
        return walk_sequence(node, flows);
      case Kind::both:
      case Kind::either:
        return walk_list(node, flows);
      case Kind::negation: {
        auto outcome = walk(children[0], flows);
        return {outcome.failure, outcome.success};
      }
      case Kind::pipeline:
        // zsh and fish run the last command in the shell itself, as in `direnv hook | source`.
        return any_status(matches_any(question_.start.shell, {"zsh", "fish"})
                              ? walk(children.back(), flows).either()
                              : flows);
      case Kind::branch: {
        const auto condition = walk(children[0], flows);
        return any_status(joined(walk(children[1], condition.success).either(),
                                 walk(children[2], condition.failure).either()));
      }
      case Kind::for_each:
        return any_status(walk_items(node, flows));
      case Kind::repeat: {
        const auto tested = walk(children[0], flows).either();
        return any_status(joined(tested, walk_loop_body(children[1], tested)));
      }
      case Kind::selection:
        return any_status(walk_arms(node, *flows));
      case Kind::function:
        return any_status(define(node, *flows));
      default:
        return any_status(flows);
    }
  }

  Outcome walk_sequence(const ShellNode& node, const Flows& flows) {
    Outcome outcome{flows};
    for (const auto& child : node.children) {
      if (is_own_file(frames_.back()) && frames_.back().lines.empty()) steps_ = 0;
      if (child.starts_line) frames_.back().lines.push_back(child.line);
      outcome = walk(child, outcome.either());
      if (child.starts_line) frames_.back().lines.pop_back();
    }
    return outcome;
  }

  Outcome walk_list(const ShellNode& node, const Flows& flows) {
    const auto first = walk(node.children[0], flows);
    if (node.kind == Kind::both) {
      const auto second = walk(node.children[1], first.success);
      return {second.success, joined(first.failure, second.failure)};
    }
    const auto second = walk(node.children[1], first.failure);
    return {joined(first.success, second.success), second.failure};
  }

  Flows walk_loop_body(const ShellNode& body, const Flows& flows) {
    auto outer = std::exchange(left_loop_body_, {});
    const auto ended = walk(body, flows).either();
    return joined(ended, std::exchange(left_loop_body_, std::move(outer)));
  }

  // None when the word's value is unknown.
  std::optional<Strings> items_of(const std::string& word, const Flow& flow) {
    // zsh's qualifiers, as in *.zsh(N), only narrow a pattern.
    const bool is_qualified = syntax() == ShellSyntax::sh && matches(word, "*[!$](*)");
    const auto value =
        flow.variables.resolve(is_qualified ? word.substr(0, word.rfind('(')) : word, syntax());
    if (!value || matches_any(*value, {"*{*{*", "*{*..*}*", "*:*", "* *", "*[*][*]*"}))
      return std::nullopt;
    Strings items;
    const auto listed = after(*value, "{");
    for (const auto choice : split(before(listed, "}"), ",")) {
      const auto item = fmt::format("{}{}{}", before(*value, "{"), choice, after(listed, "}"));
      append(items, item.find_first_of("*?[") == std::string::npos
                        ? Strings{item}
                        : reader_.glob(item.starts_with('/') ? "/" : home_, item));
    }
    return items;
  }

  Flows walk_items(const ShellNode& node, Flows flows) {
    const std::string unknown(1, formats::kUnknownText);
    for (const auto& word : std::span(node.words).subspan(1)) {
      const auto items = flows && steps_ < kMostSteps ? items_of(word, *flows) : std::nullopt;
      for (const auto& item : items.value_or(Strings{unknown})) {
        if (!flows) return flows;
        flows->variables.assign(node.words[0], item);
        // An earlier `break` may have skipped this turn.
        flows = joined(walk_loop_body(node.children[0], flows),
                       items && !has_broken_ ? Flows() : flows);
      }
    }
    return flows;
  }

  Flows walk_arms(const ShellNode& node, const Flow& flow) {
    const auto subject = flow.variables.expand(node.words[0], syntax());
    Flows flows;
    for (const auto& arm : node.children) {
      bool is_taken = false;
      bool may_be_taken = arm.words.empty() || !is_certain(subject);
      for (const auto& word : arm.words) {
        const auto pattern = flow.variables.expand(word, syntax());
        may_be_taken = may_be_taken || !is_certain(pattern);
        is_taken = is_taken || pattern == "*" ||
                   (is_certain(subject + pattern) && matches(subject, pattern));
      }
      if (is_taken || may_be_taken)
        flows = joined(std::move(flows), walk(arm.children[0], flow).either());
      if (is_taken) return flows;
    }
    return joined(std::move(flows), flow);
  }

  Flows define(const ShellNode& node, const Flow& flow) {
    const auto& name = node.words[0];
    functions_[name] = {frames_.back().file.path, &node.children.front()};
    if (any(node.words, is_prompt_hook)) hooks_.push_back(name);
    return name.empty() ? call({name}, flow) : flow;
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

  void define_aliases(const Strings& command, const Flow& flow) {
    Strings definitions;
    for (const auto& word : std::span(command).subspan(1))
      definitions.push_back(flow.variables.expand(word, syntax()));
    if (definitions.size() > 1 && syntax() != ShellSyntax::sh)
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

  Flows call(const Strings& command, Flow flow) {
    if (is_too_deep()) {
      apply(Effect::unknown, flow);
      return flow;
    }
    const auto caller = flow.variables;
    for (std::size_t at = 1; at < 4; ++at)
      flow.variables.assign(std::to_string(at),
                            at < command.size() ? caller.expand(command[at], syntax()) : "");
    const auto [file, body] = functions_.at(command[0]);
    auto flows = run_frame({{file}, true}, *body, flow);
    for (const auto* name : {"1", "2", "3"}) {
      if (flows) flows->variables.assign(name, caller.get(name));
    }
    return flows;
  }

  Flows source(const std::string& word, Flow flow) {
    const auto name = flow.variables.resolve(word, syntax());
    const auto path = normal_path(join_path(home_, name.value_or("")));
    const auto& prefix = question_.activated_prefix;
    if (!prefix.empty() && is_within(path, prefix + "/bin")) {
      is_activated_ = true;
      return flow;
    }
    const auto family = reader_of_startup_file(path);
    auto role = family.empty() || is_in_system_file() ? Role::system : Role::personal;
    if (role == Role::personal && path.ends_with("/.bashrc")) role = Role::usual;
    // The system's completion scripts are long, and set nothing of ours.
    if (contains(path, "completion") && !is_within(path, home_)) return flow;
    const bool is_open = any(
        frames_, [&](const Frame& frame) { return !frame.is_function && frame.file.path == path; });
    if (name && !is_open && (role != Role::system || !is_too_deep())) {
      if (has_script(path)) return read_file({path, role}, flow);
      // It may exist on another machine that shares this home.
      if (is_within(path, home_)) return flow;
    }
    if (is_open) return flow;
    // A computed folder is usually the script's own, as with dirname.
    const auto written = flow.variables.expand(word, syntax());
    const auto beside = parent_path(reader_.future_real_path(frames_.back().file.path)) +
                        written.substr(written.rfind(formats::kUnknownText) + 1);
    const bool is_beside = !name && !is_too_deep() && has_script(beside);
    auto flows = is_beside ? joined(read_file({beside, Role::system}, flow), flow) : flow;
    apply(Effect::unknown, *flows);
    return flows;
  }

  void assign(const formats::ShellAssignment& assignment, Flow& flow) {
    const auto name = flow.variables.resolve(assignment.name, syntax());
    if (!name || !is_plain_text(*name, "")) return apply(Effect::unknown, flow);
    // The assigned value, with `own` for references to the variable itself.
    const auto expand = [&](std::string_view own) -> std::optional<std::string> {
      if (!assignment.value) return std::nullopt;
      const auto lookup = [&](const std::string& other) {
        return other == *name ? std::string(own) : flow.variables.get(other);
      };
      return formats::expand_shell_value(*assignment.value, lookup, syntax());
    };
    for (const auto& action : question_.actions) {
      if (action.arguments[0] != *name || assignment.is_local) continue;
      apply(effect_on(action, expand(kEarlierEntries), reader_), flow);
      if (assignment.is_read_only) note_conflict("it makes " + *name + " read-only", here());
    }
    if (matches_any(*name, {"PROMPT_COMMAND", "precmd_functions", "preexec_functions"})) {
      const auto code = expand("true").value_or("");
      // A list's items are between colons.
      append(hooks_, to_strings(words(code, " ;:")));
      define_from_text(hooks_.emplace_back(fmt::format("hook {}", hooks_.size())), code);
    }
    flow.variables.assign(*name, expand(flow.variables.get(*name)), assignment.is_exported);
  }

  // The shell that the command starts in place of this one; empty when it starts none.
  [[nodiscard]] std::string shell_started_by(const Strings& command, const Flow& flow) const {
    for (const auto& word : command) {
      if (word == "-c") break;
      const auto value = flow.variables.resolve(word, syntax()).value_or(word);
      for (const auto piece : words(value, " ()`\"")) {
        if (auto family = shell_family(piece); !family.empty()) return family;
      }
    }
    return "";
  }

  Outcome start_other_shell(const Strings& command, Flow flow) {
    if (is_in_system_file()) return any_status(flow);
    if (const auto next = shell_started_by(command, flow); !next.empty()) {
      add_once(walk_.next_shells, next);
      const bool moves_files =
          next == "zsh" && question_.start.shell != "zsh" &&
          known_text(flow.variables.get("ZDOTDIR")) != environment_.get("ZDOTDIR");
      if (moves_files || has(command, "--rcfile") || has(command, "--init-file"))
        note_conflict("the shell that it starts reads other files than the usual ones", here());
    }
    leave(flow, false, true);
    if (!walk_.uncovered) walk_.uncovered = flow.uncovered;
    return command[0] == "exec" ? Outcome() : any_status(flow);
  }

  // The commands that change which statement runs next.
  std::optional<Outcome> run_jump(const Strings& command, Flow& flow) {
    const auto& verb = command[0];
    // `exit` ends only the file in fish and csh.
    if (verb == "logout" || (verb == "exit" && syntax() == ShellSyntax::sh)) {
      if (is_in_system_file()) return any_status(flow);
      if (!walk_.uncovered) walk_.uncovered = flow.uncovered_at_program;
      if (!flow.shell_of_program.empty()) add_once(walk_.next_shells, flow.shell_of_program);
      return Outcome();
    }
    if (verb == "return" || verb == "exit") {
      auto& frame = frames_.back();
      if (is_own_file(frame)) leave(flow, false, frame.file.role == Role::usual);
      frame.returned = joined(std::move(frame.returned), flow);
      return Outcome();
    }
    if (verb == "break" || verb == "continue") {
      has_broken_ = has_broken_ || verb == "break";
      left_loop_body_ = joined(std::move(left_loop_body_), flow);
      return Outcome();
    }
    if (verb == "goto") note_conflict("cudamedic cannot follow a goto", here());
    const bool is_shell = !shell_started_by({verb}, flow).empty() && !contains(verb, " ") &&
                          std::ranges::all_of(std::span(command).subspan(1), [](const auto& word) {
                            return has(Pieces{"-l", "-i", "-il", "-li", "--login"}, word);
                          });
    if ((verb == "exec" && command.size() > 1) || is_shell) return start_other_shell(command, flow);
    return std::nullopt;
  }

  Outcome run_command(Strings command, Flow flow) {
    if (const auto assignments = formats::assignments_of(command, syntax()); !assignments.empty()) {
      for (const auto& assignment : assignments) assign(assignment, flow);
      return any_status(flow);
    }
    while (command.size() > 1 && (has(Pieces{"builtin", "command", "time"}, command[0]) ||
                                  !formats::assignments_of({command[0]}, ShellSyntax::sh).empty()))
      command.erase(command.begin());
    if (command.empty()) return any_status(flow);
    const auto& verb = command[0];
    if (verb == kBlockCommand) {
      add_once(walk_.blocks, here());
      return {Flow{.variables = flow.variables,
                   .uncovered_at_program = flow.uncovered_at_program,
                   .shell_of_program = flow.shell_of_program}};
    }
    const auto exists = std::bind_front(&StartupWalker::has_script, this);
    if (const auto answer = flow.variables.decide(command, syntax(), exists))
      return *answer ? Outcome{flow} : Outcome{{}, flow};
    if (auto outcome = run_jump(command, flow)) return std::move(*outcome);
    if (const auto file = formats::sourced_file(command)) return any_status(source(*file, flow));
    return any_status(run_other_command(command, std::move(flow)));
  }

  Flows run_other_command(const Strings& command, Flow flow) {
    const auto& verb = command[0];
    if (verb == "add-zsh-hook") hooks_.push_back(command.back());
    const bool is_conda = matches_any(verb, {"conda", "*mamba"});
    if (is_conda && has(command, "activate") && !question_.activated_prefix.empty())
      is_activated_ = true;
    // These are functions, which change the shell by evaluating what a program prints.
    const bool is_unread =
        is_conda || has(Pieces{"eval", "module", "ml", "spack", "emulate"}, verb);
    if (!is_unread && functions_.contains(verb)) return call(command, flow);
    if (verb == "alias") {
      define_aliases(command, flow);
      return flow;
    }
    if (verb == "eval") {
      // Literal code can be analysed.
      const auto code =
          flow.variables.expand(join({command.begin() + 1, command.end()}, " "), syntax());
      if (is_certain(code)) {
        define_from_text(verb, code);
        return call({verb}, flow);
      }
    }
    note_program(command, flow);
    // A command that is handed the variable's name, such as `read`, may set it.
    const bool names_variable = any(question_.actions, [&](const Action& action) {
      return has(command, action.arguments[0]) ||
             (verb == "eval" && contains(join(command, " "), action.arguments[0] + "="));
    });
    if (names_variable && !has(Pieces{"set", "echo", "printenv", "contains"}, verb))
      apply(Effect::undoes, flow);
    if (is_unread || verb.starts_with('$') || verb.starts_with("\"$")) apply(Effect::unknown, flow);
    return flow;
  }

  void note_program(const Strings& command, Flow& flow) {
    if (is_in_system_file() ||
        has(Pieces{"echo", "printf", "clear", "sleep", "[", "[[", "test"}, command[0]))
      return;
    auto at_program = flow;
    leave(at_program, false, true);
    flow.uncovered_at_program = std::move(at_program.uncovered);
    flow.shell_of_program = shell_started_by(command, flow);
  }

  // Prompt hooks run after every block, so no block can override them.
  void check_prompt_hooks(const Flow& flow) {
    question_.doubt = Doubt::assignments;
    is_at_prompt_ = true;
    frames_.push_back({{home_, Role::personal}, true});
    for (const auto& name : Strings(hooks_)) {
      steps_ = 0;
      if (functions_.contains(name)) call({name}, flow);
    }
  }

  StartupQuestion question_;
  const os::Environment& environment_;
  os::Reader& reader_;
  std::string home_ = environment_.get("HOME");
  StartupWalk walk_;
  std::vector<Frame> frames_;
  // By name: the file that defines a function, and its body.
  std::map<std::string, std::pair<std::string, const ShellNode*>> functions_;
  std::list<formats::ShellScript> quoted_code_;
  Strings hooks_;
  Flows left_loop_body_;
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
