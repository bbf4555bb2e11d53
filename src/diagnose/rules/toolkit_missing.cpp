
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

Remedy complete_toolkit(const Case& c, const Toolkit& toolkit) {
  const auto& cuda = toolkit.version;
  const auto* summary = "install the development files of CUDA's libraries";
  if (toolkit.layout == "conda")
    return add_to_conda_toolkit(c, toolkit, summary, {"cuda-libraries-dev=" + cuda.text()});
  if (toolkit.layout == "wheel") {
    const auto wheels = "cuda-toolkit[cublas,cusparse,cusolver]" + series_range(cuda);
    return {summary,
            packaging::installer_lines(c.machine, {{Action::Kind::pip_install, {wheels}}})};
  }
  const auto package = toolkit.layout == "debian"
                           ? "nvidia-cuda-dev"
                           : fmt::format("cuda-libraries-dev-{}-{}", cuda[0], cuda[1]);
  return {summary, {packaging::install_system(c.machine, package)}};
}

void check_toolkit_headers(const Case& c, Report& report) {
  const auto& toolkit = *c.toolkit;
  Strings headers;
  for (const auto& file : toolkit.missing) {
    // torch's own headers include all three; other projects mostly want only cuBLAS.
    if (file.ends_with(".h") && (file == "cublas_v2.h" || c.builds_with_torch()))
      headers.push_back(file);
  }
  const auto* best = resolve::best_toolkit(c);
  const bool has_fuller =
      best != nullptr && toolkit.lacks("cublas_v2.h") && !best->lacks("cublas_v2.h");
  if (headers.empty() || has_fuller) return;
  report.add(
      about_toolkit(), error_if(toolkit.lacks("cublas_v2.h") && c.builds_with_torch()),
      {"the CUDA {cuda} toolkit is incomplete: it has no {headers}", toolkit.version,
       join_as_prose(headers)},
      {{"not under {paths}", join_as_prose(toolkit.include_folders)}, c.toolkit_reason(c.build)},
      complete_toolkit(c, toolkit));
}

}  // namespace

void check_toolkit_missing(const Case& c, Report& report) {
  if (!c.goal.builds) return;
  if (c.keeps_toolkit()) check_toolkit_headers(c, report);
  if (any(c.machine.toolkits, &Toolkit::can_build)) return;
  // Only system-wide toolkit folders count: any other unreadable folder is private on purpose.
  const auto* barred = first_where(c.machine.unchecked, [](const Unchecked& item) {
    return matches_any(item.what, {"/usr/local/cuda", "/usr/local/cuda[-/]*", "/opt/cuda",
                                   "/opt/cuda-[0-9]*", "/opt/cuda/*"}) &&
           item.reason == kPermissionDenied;
  });
  if (barred != nullptr)
    return report.add(
        about_toolkit(), Severity::error, "there is no CUDA toolkit that this user may read",
        {{"{path}: {reason}", barred->what, barred->reason}},
        {"let every user read it",
         {ShellLine(packaging::as_root(c.machine, "chmod -R a+rX " + shell_word(barred->what)))
              .with_side_effect("this opens every file below that folder to all users")}});
  Sentences evidence = {only_if(c.build.home.reason != "default", c.toolkit_reason(c.build))};
  for (const auto& toolkit : c.machine.toolkits)
    evidence.push_back({"{path} has CUDA {cuda} without {file}", toolkit.path, toolkit.version,
                        toolkit.missing[0]});
  if (c.machine.toolkits.empty())
    evidence.emplace_back(
        "no nvcc is on PATH, under /usr/local or /opt, or in the Python environment");
  report.add(about_toolkit(), Severity::error, "there is no CUDA toolkit to compile with", evidence,
             meet(suitable_toolkit()));
}

}  // namespace cudamedic::diagnose
