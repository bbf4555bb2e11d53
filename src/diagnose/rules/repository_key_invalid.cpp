#include "catalog/publishers.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

// A file that lists other repositories is left to a person's editor.
Step disable_repository(const Case& c, const Repository& repository, bool shares_file) {
  if (shares_file || repository.shares_file || repository.file.ends_with("/sources.list"))
    return "sudoedit " + shell_word(repository.file);
  return Step(as_root(c, fmt::format("mv {} {} --backup=numbered", shell_word(repository.file),
                                     shell_word(repository.file + ".disabled"))))
      .with_side_effect("that file lists no other repository, and stays as .disabled");
}

}  // namespace

void check_repository_key_invalid(const Case& c, Report& report) {
  const auto& repositories = c.machine.repositories;
  for (const auto& repository : repositories) {
    const auto has_other_key = [&](const Repository& other) {
      return after(other.url, "://") == after(repository.url, "://") &&
             other.suite == repository.suite && other.signed_by != repository.signed_by;
    };
    // apt adopts the first key that is named, so only what follows that can conflict.
    if (repository.signed_by.empty() && any(repositories, has_other_key)) continue;
    const auto* rival = first_where(repositories, [&](const Repository& other) {
      return &other > &repository && has_other_key(other);
    });
    if (rival != nullptr) {
      const auto& extra =
          rival->signed_by.empty() || repository.key_problem.empty() ? *rival : repository;
      const auto key_text = [](const Repository& item) {
        return item.file + (item.signed_by.empty() ? " names no key" : " names " + item.signed_by);
      };
      report.add(
          Severity::error,
          "NVIDIA's repository is listed twice with different keys, which stops every apt command",
          {repository.url, key_text(repository), key_text(*rival)},
          {"switch the extra entry off",
           {disable_repository(c, extra, repository.file == rival->file)}},
          repository.url);
    } else if (!repository.key_problem.empty()) {
      Fix fix{"install the repository's key again, as its set-up guide says"};
      if (contains(repository.url, "/compute/cuda/repos")) {
        const std::string keyring = kKeyringPackage;
        fix = {"replace the entry with NVIDIA's keyring package, which brings its own",
               {disable_repository(c, repository, false),
                "wget " + shell_word(repository.url + "/" + keyring),
                as_root(c, "dpkg -i --force-confmiss " + keyring), as_root(c, "apt update")}};
      }
      report.add(Severity::warning,
                 "apt cannot verify NVIDIA's repository: " + repository.key_problem,
                 {repository.file + " lists " + repository.url, repository.signed_by}, fix,
                 repository.url);
    }
  }
}

}  // namespace cudamedic
