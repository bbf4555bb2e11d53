#include "commands/console.hpp"

#include <forward_list>

#include "commands/diagnosis.hpp"
#include "environment/environment.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/interruption.hpp"
#include "os/streams.hpp"
#include "output/annotations.hpp"
#include "output/findings_text.hpp"
#include "output/json_output.hpp"
#include "output/machine_text.hpp"
#include "output/pages.hpp"
#include "output/progress.hpp"
#include "records/privacy.hpp"
#include "records/snapshot.hpp"
#include "redact/redaction.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::commands {
namespace {

using namespace output;

struct ErrorClass {
  Exit exit;
  std::string_view code;
};

ErrorClass classify(const Error& error) {
  switch (error.kind) {
    case Error::Kind::denied:
      return {Exit::unfinished, "denied"};
    case Error::Kind::unavailable:
      return {Exit::unfinished, "unfinished"};
    case Error::Kind::refused:
      return {Exit::found_error, "refused"};
    default:
      return {Exit::bad_input, "bad-input"};
  }
}

// `json` is the result that the workflow reported before it failed, if any.
Exit write_error(const Error& error, ErrorClass kind, bool is_json, const std::string& json = "") {
  const auto message = error.path.empty() ? error.message : error.path + ": " + error.message;
  auto text = "cudamedic: " + printable(redact::without_credentials(message)) + "\n";
  for (const auto line : error.is_output_shown ? Pieces() : lines(error.output))
    text += "  " + printable(redact::without_credentials(line)) + "\n";
  os::write_all(STDERR_FILENO, text);
  if (is_json)
    os::write_all(
        STDOUT_FILENO,
        failure_json(json, kind.code, message + (error.output.empty() ? "" : "\n" + error.output)));
  return kind.exit;
}

Terminal terminal_for(bool is_terminal, const os::Environment& environment, bool is_verbose) {
  return {is_terminal && environment.get("NO_COLOR").empty() && environment.get("TERM") != "dumb",
          environment.get("HOME"), is_verbose ? Detail::full : Detail::brief};
}

// Text is written as soon as it is reported. The JSON object waits for `finish`, which may have to
// add an error to it.
class Console final : public Reporter {
 public:
  Console(OutputOptions options, const Host& host)
      : options_(std::move(options)),
        host_(host),
        out_(terminal_for(os::output_is_terminal(), host.environment, options_.is_verbose)),
        errors_(terminal_for(os::errors_go_to_terminal(), host.environment, options_.is_verbose)),
        can_redraw_(os::errors_go_to_terminal() && host.environment.get("TERM") != "dumb") {}

  Exit finish(const Result<Exit>& exit) {
    if (!exit) return write_error(exit.error(), classify(exit.error()), options_.is_json, json_);
    const bool is_unfinished = *exit == Exit::unfinished;
    if (options_.is_json && (is_unfinished || !failure_.empty()))
      json_ = failure_json(json_, is_unfinished ? "unfinished" : "refused",
                           failure_.empty() ? "it could not finish" : failure_);
    write_output(json_);
    if (is_output_whole_) return *exit;
    return print_error({Error::Kind::unavailable, "could not write the output"}, false);
  }

  [[nodiscard]] bool can_ask() const override { return os::input_is_terminal(); }
  bool ask_to_proceed() override {
    if (os::user_agrees("Go ahead?")) return true;
    errors_.paragraph("", "Stopped.", 0);
    flush();
    return false;
  }

  void message(const std::string& text) override {
    show(&Terminal::paragraph, "", text, 0U, Tone::plain);
  }
  void headline(Level level, const std::string& title, const std::string& text) override {
    constexpr std::array kTones = {Tone::strong, Tone::good, Tone::doubtful, Tone::bad};
    display().blank_line();
    show(&Terminal::paragraph, title + " ", text, 2U, kTones.at(static_cast<std::size_t>(level)));
  }
  void status(const std::string& label, const std::string& text) override {
    show(&Terminal::row, label, text, 10U, Tone::strong);
  }
  void note(const std::string& text) override { show(&Terminal::remark, "note: ", text); }
  void suggest_command(const std::string& line) override { show(&Terminal::command, line, 2U); }
  void aside(Level level, const std::string& text) override {
    constexpr std::array kTones = {Tone::faint, Tone::good, Tone::doubtful, Tone::bad};
    errors_.paragraph("cudamedic: ", text, 2, kTones.at(static_cast<std::size_t>(level)));
    flush();
  }
  void failure_reason(const std::string& reason) override { failure_ = reason; }
  void on_interrupt(const std::string& advice) override {
    // The signal handler keeps the pointer until the process ends.
    static std::forward_list<std::string> texts;
    os::say_when_interrupted(
        texts.emplace_front("\ncudamedic: interrupted; " + advice + "\n").c_str());
  }

  void reading_standard_input() override {
    if (os::input_is_terminal())
      os::write_all(STDERR_FILENO, "Paste the log, then press Enter and Ctrl-D.\n");
  }
  void download_progress(const std::vector<ArtifactProgress>& artifacts) override {
    os::write_all(STDERR_FILENO, downloads_.frame(artifacts));
  }
  void build_progress(const BuildProgress& progress) override {
    os::write_all(STDERR_FILENO, compilation_.frame(progress));
  }
  void check_started(const Check& check) override {
    if (can_redraw_) os::write_all(STDERR_FILENO, kEraseLine + ("checking " + check.id()));
  }
  void progress_ended() override {
    if (can_redraw_) os::write_all(STDERR_FILENO, kEraseLine);
    downloads_ = ProgressDisplay(can_redraw_);
  }

  void findings(const std::vector<Finding>& findings) override {
    for (const auto& finding : findings) show(render_finding, finding);
  }
  void repair_proposed(const RepairPlan& plan) override { show(render_repair_plan, plan); }
  void undo_proposed(const JournalEntry& entry, const Strings& commands) override {
    show(render_undoing, entry, commands);
  }
  void stack_proposed(const Resolution& plan, const Strings& flags) override {
    show(render_stack_plan, plan, host_.catalog, flags);
  }
  void system_install_proposed(const SystemPlan& plan) override { show(render_system_plan, plan); }
  void costs(const std::vector<PartCost>& costs) override {
    show(render_costs, costs, host_.catalog);
  }
  void setup_proposed(const SetupOutcome& outcome, const Strings& installed) override {
    show(render_setup_plan, outcome, installed, host_.catalog);
  }
  void left_out(const std::vector<LeftOut>& items) override {
    display().blank_line();
    show(render_left_out, items);
  }
  void project_checked(const std::vector<Check>& checks) override {
    show(render_setup_checks, checks);
  }
  void stack_verified(const Verification& verification) override {
    display().blank_line();
    show(render_verification, verification);
  }
  void build_failed(const Explanation& explanation) override {
    show(render_explanation, explanation);
  }
  void environment_chosen(const EnvironmentPlan& plan) override {
    render_environment(errors_, plan);
    flush();
  }
  void environment_refused(const Finding& refusal) override {
    render_refusal(errors_, refusal);
    flush();
    Strings text = {refusal.message.text(), refusal.remedy.summary};
    append(text, environment::refusal_lines(refusal.remedy));
    keep_json(environment_json, EnvironmentPlan(), join(text, "\n"));
  }
  void command_failed(const Explanation& explanation) override {
    errors_.paragraph("", "", 0);
    errors_.heading("cudamedic: ", "the command failed.");
    render_explanation(errors_, explanation);
    flush();
  }
  void command_watched(const Diagnosis& diagnosis) override {
    errors_.paragraph("", "", 0);
    render_verdict(errors_, diagnosis.machine, diagnosis.verdict);
    errors_.blank_line();
    render_observed(errors_, diagnosis.machine);
    for (const auto& finding : diagnosis.findings) {
      if (finding.is_problem()) render_finding(errors_, finding);
    }
    flush();
  }
  void memory_used(const MemoryUse& use, const Remedy& remedy) override {
    std::string locale;
    for (const auto* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
      if (locale.empty()) locale = lower_case(host_.environment.get(name));
    }
    render_memory_use(errors_, use, remedy, contains(locale, "utf"));
    flush();
  }

  void diagnosis(const Diagnosis& diagnosis) override {
    const auto& machine = diagnosis.machine;
    const auto differences = diagnosis.from_shell.value_or(std::vector<Difference>());
    if (keep_json(doctor_json, machine, diagnosis.goal.name, diagnosis.findings, differences,
                  diagnosis.verdict))
      return;
    const auto unchecked = machine.unchecked.size();
    if (options_.is_annotations) {
      const auto verdict = doctor_verdict(diagnosis.findings, unchecked, diagnosis.verdict);
      return write_output(diagnosis_annotations(verdict, diagnosis.findings, machine));
    }
    render_verdict(out_, machine, diagnosis.verdict);
    render_lead(out_, doctor_verdict(diagnosis.findings, unchecked), diagnosis.findings,
                diagnosis.next_steps);
    render_summary(out_, machine, host_.catalog);
    if (diagnosis.from_shell) {
      out_.blank_line();
      out_.heading(differences.empty() ? "It does not differ from this shell."
                                       : "How it differs from this shell:");
      render_differences(out_, differences, "shell", machine.context.kind);
    }
    render_diagnosed(out_, diagnosis.findings);
    render_unchecked(out_, machine);
    show(render_further_reading, diagnosis.findings);
  }
  void inventory(const Machine& machine) override {
    if (keep_json(list_json, machine)) return;
    render_inventory(out_, machine, host_.catalog);
    show(render_unchecked, machine);
  }
  void trace(const TracedTarget& target) override {
    if (!keep_json(trace_json, target)) show(render_trace, target);
  }
  void explanation(const Explanation& explanation) override {
    if (options_.is_annotations) return write_output(explanation_annotations(explanation));
    if (!keep_json(explanation_json, explanation)) show(render_explanation, explanation);
  }
  void finding_page(const FindingPage& page) override {
    if (!keep_json(page_json, page)) show(render_page, page);
  }
  void finding_pages(const std::vector<FindingPage>& pages) override {
    if (!keep_json(pages_json, pages)) write_output(pages_as_markdown(pages));
  }
  void comparison(const Comparison& comparison) override {
    if (!keep_json(comparison_json, comparison)) show(render_comparison, comparison);
  }
  void plan(const Resolution& plan, const Strings& flags) override {
    if (!keep_json(stack_plan_json, plan, nullptr)) stack_proposed(plan, flags);
  }
  void installed(const Resolution& plan, const Installation& installation) override {
    keep_json(stack_plan_json, plan, &installation);
  }
  void built(const std::vector<BuildOutcome>& outcomes) override {
    keep_json(build_outcomes_json, outcomes);
  }
  void set_up(const SetupOutcome& outcome) override { keep_json(setup_json, outcome); }
  void repaired(const RepairPlan& plan, const RepairOutcome& outcome) override {
    if (!keep_json(repair_json, plan, outcome)) show(render_repair_outcome, plan, outcome);
  }
  void history(const std::vector<JournalEntry>& entries) override {
    if (!keep_json(history_json, entries)) show(render_history, entries);
  }
  void undone(const std::vector<JournalEntry>& history) override {
    keep_json(history_json, history);
  }
  void stacks(const Store& store) override {
    store_changed(store, false, 0);
    show(render_stacks, store, host_.catalog);
  }
  void store_changed(const Store& store, bool is_applied, std::int64_t freed) override {
    keep_json(store_change_json, store, is_applied, freed);
  }

  Result<void> environment(const EnvironmentPlan& plan, environment::Dialect dialect) override {
    if (keep_json(environment_json, plan, "")) return {};
    write_output(TRY(environment::environment_script(plan, dialect)));
    return {};
  }
  Result<void> verification(const Verification& verification,
                            const std::string& hostname) override {
    const auto& junit = options_.junit_file;
    if (!keep_json(verification_json, verification) && junit != "-")
      show(render_verification, verification);
    return junit.empty() ? Result<void>() : deliver(junit, junit_xml(verification, hostname));
  }
  Result<void> snapshot(const Snapshot& snapshot, bool is_anonymized) override {
    const auto details = is_anonymized ? Strings() : records::personal_details(snapshot.machine);
    // `fleet` tells this notice from a node's error messages only if it stays on one line.
    os::write_all(
        STDERR_FILENO,
        fmt::format("{}{}the names of its folders{}\n", records::kSnapshotNotice,
                    details.empty() ? "" : join(details, ", ") + ", and ",
                    details.empty() ? "" : "; --anonymize replaces all but those folders"));
    return document(records::snapshot_json(snapshot));
  }
  Result<void> bug_report(const BugReport& report) override {
    if (options_.is_json) return document(bug_report_json(report));
    return document((options_.is_html ? report_page : report_markdown)(report, host_.catalog));
  }
  Result<void> fleet(const Fleet& fleet) override {
    if (options_.is_json) return document(fleet_json(fleet));
    if (options_.is_html) return document(fleet_page(fleet));
    auto text = options_.file == "-" ? out_ : Terminal(false, "");
    render_fleet(text, fleet);
    return document(text.take_text());
  }
  Result<void> document(const std::string& text) override { return deliver(options_.file, text); }

 private:
  Terminal& display() { return options_.is_json ? errors_ : out_; }

  void write_output(const std::string& text) {
    is_output_whole_ = os::write_all(STDOUT_FILENO, text) && is_output_whole_;
  }

  void flush() {
    os::write_all(STDERR_FILENO, errors_.take_text());
    write_output(out_.take_text());
  }

  void show(auto render, const auto&... values) {
    std::invoke(render, display(), values...);
    flush();
  }

  // With --json, keeps the serialised values as the result. Otherwise returns false.
  bool keep_json(auto serialise, const auto&... values) {
    if (options_.is_json) json_ = serialise(values...);
    return options_.is_json;
  }

  Result<void> deliver(const std::string& path, const std::string& text) {
    if (!matches_any(path, {"-", "/dev/stdout", "/dev/fd/1"})) {
      TRY(os::write_named_file(path, text));
      if (json_.empty()) keep_json(saved_json, os::absolute_path(path));
    } else if (options_.is_json) {
      json_ = text;
    } else {
      write_output(text);
    }
    return {};
  }

  OutputOptions options_;
  const Host& host_;
  Terminal out_, errors_;
  bool can_redraw_;
  ProgressDisplay downloads_{can_redraw_};
  BuildDisplay compilation_{can_redraw_};
  std::string json_, failure_;
  bool is_output_whole_ = true;
};

}  // namespace

Exit run_on_console(const Workflow& workflow, const OutputOptions& output) {
  if (output.is_json)
    os::print_when_interrupted(
        R"({"schema": 1, "error": {"code": "interrupted", "message": "it was interrupted"}})"
        "\n");
  const auto host = load_host(os::current_environment());
  if (!host) return print_error(host.error(), output.is_json);
  Console console(output, *host);
  return console.finish(workflow(*host, console));
}

Exit print_error(const Error& error, bool is_json) {
  return write_error(error, classify(error), is_json);
}

Exit print_usage_error(const Error& error, bool is_json) {
  return write_error(error, {Exit::bad_input, "usage"}, is_json);
}

}  // namespace cudamedic::commands
