#include "cli/command_table.hpp"

#include "cli/option_rules.hpp"

namespace cudamedic::cli {

const CommandEntry& program_entry() {
  static const CommandEntry entry{
      "cudamedic",
      "Diagnose, repair and install a Linux machine's NVIDIA stack",
      declare_doctor,
      {{"cudamedic", "diagnose this machine"},
       {"cudamedic doctor --for build", "also what compiling needs"},
       {"cudamedic trace torch", "what `import torch` loads, and why"},
       {"cudamedic explain build.log", "the cause of a failure"},
       {"cudamedic run -- pip install .", "build in an environment that fits"},
       {"cudamedic fix", "repair; `undo` takes it back"},
       {"cudamedic install cuda@12.4 cudnn", "beside others, and without root"},
       {"cudamedic build minkowskiengine", "build, check and install an extension"},
       {"cudamedic verify", "check that it all works on the GPU"},
       {"cudamedic doctor --kernel python3", "why it fails only in Jupyter"},
       {"cudamedic report > report.md", "for a bug tracker"}}};
  return entry;
}

const std::vector<CommandEntry>& command_entries() {
  static const std::vector<CommandEntry> entries = {
      {"doctor",
       "Survey and diagnose (the default)",
       declare_doctor,
       {{"cudamedic doctor --for build", "what compiling an extension needs"},
        {"cudamedic doctor --kernel python3", "why it fails only in Jupyter"},
        {"cudamedic doctor --image train.tar --target node.json"}}},
      {"list",
       "Everything installed, and what is active",
       declare_list,
       {{"cudamedic list"}, {"cudamedic list --json", "for a script"}}},
      {"trace",
       "What the loader would load, and why",
       declare_trace,
       {{"cudamedic trace torch", "what `import torch` loads"}}},
      {"explain",
       "The cause behind a log, or a finding's description",
       declare_explain,
       {{"cudamedic explain build.log"},
        {"cudamedic explain", "paste the log"},
        {"cudamedic explain --id driver-too-old"}}},
      {"env",
       "Print a coherent environment for the shell",
       declare_env,
       {{R"sh(eval "$(cudamedic env)")sh", "in bash or zsh"},
        {"cudamedic env | source", "in fish"},
        {"cudamedic env --shell dockerfile"}}},
      {"run",
       "Run a command in a fitting environment",
       declare_run,
       {{"cudamedic run -- nvcc --version"},
        {"cudamedic run -- pip install --no-build-isolation ."},
        {"cudamedic run --watch-memory -- python train.py"}}},
      {"fix",
       "Repair what is broken, or the findings named",
       declare_fix,
       {{"cudamedic fix", "shows the changes, and asks"},
        {"cudamedic fix --kernel python3", "in a Jupyter kernel's file"}}},
      {"undo",
       "Take the last change back",
       declare_undo,
       {{"cudamedic undo"}, {"cudamedic undo --list"}}},
      {"plan",
       "Choose versions that fit together",
       declare_plan,
       {{"cudamedic plan torch@2.4 tensorrt"}}},
      {"install",
       "Install versions that fit together, without root",
       declare_install,
       {{"cudamedic install cuda@12.4 cudnn@9"},
        {"cudamedic install --env .venv python@3.9 torch@1.11"},
        {"cudamedic install --system driver cuda", "through apt or dnf"}}},
      {"use",
       "Choose the default stack, or list them",
       declare_use,
       {{"cudamedic use"}, {"cudamedic use cuda@12.4"}}},
      {"remove", "Delete parts of the store", declare_remove, {{"cudamedic remove cuda@12.4"}}},
      {"clean", "Empty the cache of downloads", declare_clean, {{"cudamedic clean"}}},
      {"build",
       "Build and install a CUDA extension",
       declare_build,
       {{"cudamedic build minkowskiengine"},
        {"cudamedic build ."},
        {"cudamedic build torch-scatter@2.1 --python ~/venv"}}},
      {"verify",
       "Check each layer with real work",
       declare_verify,
       {{"cudamedic verify"},
        {"cudamedic verify --no-gpu", "in an image build"},
        {"cudamedic verify --only cudnn,torch --junit results.xml"}}},
      {"snapshot",
       "Write this machine as JSON, to share or replay",
       declare_snapshot,
       {{"cudamedic snapshot > node.json"}}},
      {"diff",
       "What differs between two machines",
       declare_diff,
       {{"cudamedic diff good.json bad.json"}}},
      {"report",
       "Write an anonymized bug report",
       declare_report,
       {{"cudamedic report --log build.log > report.md"},
        {"cudamedic report --html -o report.html"}}},
      {"fleet",
       "Group a cluster's nodes by their stacks",
       declare_fleet,
       {{"cudamedic fleet snapshots/"},
        {"cudamedic fleet --slurm --option=--partition=gpu"},
        {"cudamedic fleet --hosts 'gpu[001-200]' --html -o fleet.html"}}},
      {"apply", "Make the changes that `fix` left to root", declare_apply, {}},
      {"completion",
       "Print a shell's completions",
       declare_completion,
       {{"cudamedic completion bash > cudamedic.bash"}},
       false},
      {"man", "Print the man page", declare_man, {{"cudamedic man > cudamedic.1"}}, false},
  };
  return entries;
}

commands::Workflow declare_command(const CommandEntry& entry, CLI::App& app,
                                   SharedOptions& shared) {
  if (entry.looks_at_machine) add_shared_options(app, shared);
  auto workflow = entry.declare(app, shared);
  // A shared option that the command does not take is hidden from its help. It is still parsed, so
  // that the refusal can say why.
  for (const auto& name : &entry == &program_entry() ? Strings() : shared_options()) {
    auto* option = app.get_option_no_throw(name);
    if (option != nullptr && !takes_option(entry.name, name)) option->group("");
  }
  return workflow;
}

}  // namespace cudamedic::cli
