#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {
namespace {

// A file that lists other repositories is left to the user's editor.
ShellLine disable_repository(const Case& c, const Repository& repository, bool shares_file) {
  if (shares_file || repository.shares_file || repository.file.ends_with("/sources.list"))
    return "sudoedit " + shell_word(repository.file);
  return ShellLine(packaging::as_root(
                       c.machine, shell_words({"mv", repository.file, repository.file + ".disabled",
                                               "--backup=numbered"})))
      .with_side_effect("that file lists no other repository, and stays as .disabled");
}

Sentence named_key(const Repository& repository) {
  return {"{path} names {key}", repository.file,
          repository.signed_by.empty() ? "no key" : repository.signed_by};
}

}  // namespace

void check_repository_key_invalid(const Case& c, Report& report) {
  const auto& repositories = c.machine.repositories;
  for (const auto& repository : repositories) {
    const auto has_other_key = [&](const Repository& other) {
      return after(other.url, "://") == after(repository.url, "://") &&
             other.suite == repository.suite && other.signed_by != repository.signed_by;
    };
    // apt uses the first key that is named, so only later entries can conflict.
    if (repository.signed_by.empty() && any(repositories, has_other_key)) continue;
    if (const auto* twin = first_where(repositories, [&](const Repository& other) {
          return &other > &repository && has_other_key(other);
        })) {
      const auto& extra =
          twin->signed_by.empty() || repository.key_problem.empty() ? *twin : repository;
      report.add(
          about_machine(), Severity::error,
          "NVIDIA's repository is listed twice with different keys, which stops every apt command",
          {repository.url, named_key(repository), named_key(*twin)},
          {"switch the extra entry off",
           {disable_repository(c, extra, repository.file == twin->file)}},
          repository.url);
    } else if (!repository.key_problem.empty()) {
      Remedy remedy{"install the repository's key again, as its set-up guide says"};
      if (contains(repository.url, "/compute/cuda/repos")) {
        remedy = {"replace the entry with NVIDIA's keyring package, which brings its own",
                  {disable_repository(c, repository, false)}};
        append(remedy.commands, packaging::install_keyring(c.machine, repository.url + "/"));
      }
      report.add(about_machine(), Severity::warning,
                 {"apt cannot verify NVIDIA's repository: {problem}", repository.key_problem},
                 {{"{path} lists {url}", repository.file, repository.url}, repository.signed_by},
                 remedy, repository.url);
    }
  }
}

}  // namespace cudamedic::diagnose
