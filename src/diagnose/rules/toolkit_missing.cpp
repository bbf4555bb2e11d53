#include "diagnose/rules.hpp"
#include "diagnose/toolkit_choice.hpp"

namespace cudamedic {
namespace {

void check_toolkit_headers(const Case& c, Report& report) {
  const auto& toolkit = *c.toolkit;
  Strings headers;
  for (const auto& piece : toolkit.missing) {
    // torch's own headers include all three; other projects mostly want only cuBLAS.
    if (piece.ends_with(".h") && (piece == "cublas_v2.h" || c.builds_with_torch()))
      headers.push_back(piece);
  }
  const auto* best = best_toolkit(c);
  const bool has_fuller =
      best != nullptr && toolkit.lacks("cublas_v2.h") && !best->lacks("cublas_v2.h");
  if (headers.empty() || has_fuller) return;
  const auto& cuda = toolkit.version;
  Fix fix{"install the development files of CUDA's libraries",
          {install_system(c, fmt::format("cuda-libraries-dev-{}-{}", cuda[0], cuda[1]))}};
  if (toolkit.layout == "debian") fix.commands = {install_system(c, "nvidia-cuda-dev")};
  if (toolkit.layout == "conda") {
    fix.commands = {fmt::format("conda install -p {} -c conda-forge cuda-libraries-dev={}",
                                shell_word(toolkit.path), cuda)};
  }
  if (toolkit.layout == "wheel")
    fix.commands = {
        pip(c, "install", fmt::format("'cuda-toolkit[cublas,cusparse,cusolver]=={}.*'", cuda))};
  report.add(
      error_if(toolkit.lacks("cublas_v2.h") && c.builds_with_torch()),
      fmt::format("the CUDA {} toolkit is incomplete: it has no {}", cuda, join_as_prose(headers)),
      {"not under " + join_as_prose(toolkit.include_folders), c.toolkit_reason(c.build)}, fix);
}

}  // namespace

void check_toolkit_missing(const Case& c, Report& report) {
  if (!c.goal.builds) return;
  if (c.keeps_toolkit()) check_toolkit_headers(c, report);
  if (any(c.machine.toolkits, &Toolkit::can_build)) return;
  // Only where toolkits are installed for everyone: any other closed folder is its owner's.
  const auto* barred = first_where(c.machine.unchecked, [](const Unchecked& item) {
    return matches_any(item.what, {"/usr/local/cuda", "/usr/local/cuda[-/]*", "/opt/cuda",
                                   "/opt/cuda-[0-9]*", "/opt/cuda/*"}) &&
           contains(item.reason, "denied");
  });
  if (barred != nullptr) {
    report.add(Severity::error, "there is no CUDA toolkit that this user may read",
               {barred->what + ": " + barred->reason},
               {"let every user read it",
                {Step(as_root(c, "chmod -R a+rX " + shell_word(barred->what)))
                     .with_side_effect("this opens every file below that folder to all users")}});
    return;
  }
  Strings evidence = {c.build.home.reason == "default" ? "" : c.toolkit_reason(c.build)};
  for (const auto& toolkit : c.machine.toolkits) {
    evidence.push_back(fmt::format("{} has CUDA {} without {}", toolkit.path, toolkit.version,
                                   toolkit.missing[0]));
  }
  if (c.machine.toolkits.empty())
    evidence.emplace_back(
        "no nvcc is on PATH, under /usr/local or /opt, or in the Python environment");
  report.add(Severity::error, "there is no CUDA toolkit to compile with", evidence,
             install_toolkit(c, c.wanted_cuda()));
}

}  // namespace cudamedic
