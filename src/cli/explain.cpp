#include "explain/explain.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "cli/commands.hpp"
#include "cli/explain.hpp"
#include "explain/origin.hpp"
#include "explain/scanner.hpp"
#include "os/input.hpp"
#include "os/standard_streams.hpp"
#include "output/explanation_text.hpp"
#include "output/findings_text.hpp"
#include "output/json_output.hpp"

namespace cudamedic {
namespace {

Result<Exit> show_page(Invocation& invocation) {
  const auto& id = invocation.options.id;
  const auto* page = invocation.catalog.page(id);
  if (page == nullptr) return unknown_id(invocation.catalog, id);
  if (invocation.options.json) {
    invocation.verbatim = page_json(*page);
  } else {
    render_page(invocation.out, *page);
  }
  return Exit::done;
}

// The environment that failed is the one to look at, even if this shell has another active.
Result<Machine> survey_for(Invocation& invocation, const LogVerdict& verdict) {
  const auto prefix = python_named_in(verdict);
  auto& python = invocation.options.python;
  if (python.empty() && !invocation.options.names_context() && !invocation.snapshot &&
      !prefix.empty() && invocation.reader.resolve(prefix + "/bin/python3"))
    python = prefix;
  return invocation.survey({.named_files = files_named_in(verdict)});
}

Result<Exit> show_explanation(Invocation& invocation) {
  const auto explanation = read_log(invocation).and_then([&](const LogVerdict& verdict) {
    return explain_here(invocation, verdict);
  });
  if (!explanation) return fail(explanation.error());
  if (invocation.options.json) {
    invocation.verbatim = explanation_json(*explanation);
  } else {
    render_explanation(invocation.out, *explanation);
  }
  if (invocation.fails_on(explanation->findings)) return Exit::found_error;
  if (explanation->is_truncated)
    return fail(
        "the log is truncated: its gzip data ends early, and the failure may be in the rest");
  return invocation.options.strict && !explanation->unrecognised.empty() ? Exit::found_error
                                                                         : Exit::done;
}

}  // namespace

Result<LogVerdict> read_log(const Invocation& invocation) {
  const auto path = invocation.options.log.empty() ? "-" : invocation.options.log;
  if (path == "-" && input_is_terminal())
    std::fputs("Paste the log, then press Enter and Ctrl-D.\n", stderr);
  bool is_cut = false;
  const auto reading = open_input(path, &is_cut).and_then([&](const ByteSource& source) {
    return scan_log(source, invocation.catalog);
  });
  if (!reading)
    return fail(
        fmt::format("{}: {}", path == "-" ? "standard input" : path, reading.error().message));
  auto verdict = rank_symptoms(*reading, invocation.catalog);
  verdict.is_truncated = is_cut;
  return verdict;
}

tl::unexpected<Error> unknown_id(const Catalog& catalog, const std::string& id) {
  Strings ids;
  for (const auto& page : catalog.pages()) ids.push_back(page.id);
  const auto meant = nearest(id, ids);
  return fail(fmt::format(
      "no finding is called {}; {}", id,
      meant.empty() ? "`cudamedic explain --all` shows them all" : "did you mean " + meant + "?"));
}

Result<Explanation> explain_here(Invocation& invocation, const LogVerdict& verdict) {
  if (invocation.options.no_host) return explain(verdict, nullptr, Goal(), invocation.catalog);
  const auto machine = survey_for(invocation, verdict);
  if (!machine) return fail(machine.error());
  return invocation.goal(machine->platform).map([&](const Goal& goal) {
    return explain(verdict, &*machine, goal, invocation.catalog);
  });
}

Result<Exit> run_explain(Invocation& invocation) {
  if (!invocation.options.id.empty()) return show_page(invocation);
  if (!invocation.options.all_pages) return show_explanation(invocation);
  const auto& pages = invocation.catalog.pages();
  invocation.verbatim = invocation.options.json ? pages_json(pages) : pages_as_markdown(pages);
  return Exit::done;
}

}  // namespace cudamedic
