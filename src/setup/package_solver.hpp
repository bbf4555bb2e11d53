#pragma once

// Python's packages for one Python. uv solves; when it cannot, the index shows the smallest change
// to the request that lets it go on.

#include "setup/source_packages.hpp"
#include "setup/uv.hpp"

namespace cudamedic::setup {

// What lasts from one Python that is tried to the next.
struct SolverMemory {
  explicit SolverMemory(const Context& context) : index(context) {}

  PackageIndex index;
  std::map<std::pair<std::string, std::string>, ReadSource> sources;  // By name and version.
};

class PackageSolver {
 public:
  PackageSolver(PackageRequest start, SolverMemory& memory, const Context& context)
      : request(std::move(start)), memory_(memory), context_(context) {}

  // Gives nothing when it has set `better_python`. Fails as `refused` when nothing meets the
  // request.
  Result<std::optional<Packages>> solve();

  // Asks for this version in place of what the request had.
  void repin(const std::string& name, const std::string& specifiers, const std::string& reason);

  PackageRequest request;
  // Set once the stack or the Python differs from the authors'. Only then may their pins give way.
  std::string cause;
  Strings fixed;                       // The stack's names, which never give way.
  Strings soft;                        // Names whose pins are only advice.
  std::vector<Version> other_pythons;  // Those that may be tried instead, best first.
  // Offered a requirement for which the index has no wheel; `has_source` says whether it could be
  // compiled. Returns whether it now comes from elsewhere.
  std::function<Result<bool>(const FileRequirement&, bool has_source)> take_elsewhere;

  Version better_python;
  std::map<std::string, std::string> reasons;  // Why a name's pin has changed.
  Strings overridden;
  Strings notes;

 private:
  struct Mention {
    std::string name, specifiers;
  };
  using Releases = std::vector<IndexRelease>;

  [[nodiscard]] const FileRequirement* direct(const std::string& name) const;
  [[nodiscard]] std::string direct_specifiers(const std::string& name) const;
  [[nodiscard]] std::vector<Mention> mentions(std::string_view conflict) const;
  bool allow_from(const std::string& name, const IndexRelease& release);
  Result<bool> move_elsewhere(const std::string& name, bool has_source);
  Result<bool> find_better_python(const std::string& name, const std::string& specifiers);
  Result<bool> prefer_wheel(const PinnedPackage& package);
  Result<bool> examine_source(const PinnedPackage& package);
  Result<bool> mend_requirement(const std::string& name);
  Result<bool> mend_dates(const std::vector<Mention>& mentioned);
  Result<bool> loosen(const std::string& name, const std::vector<Mention>& mentioned);
  Result<bool> mend_conflict(const std::string& conflict);
  Result<bool> mend(const std::string& conflict);

  SolverMemory& memory_;
  const Context& context_;
  Strings examined_, must_compile_, loosened_;
};

}  // namespace cudamedic::setup
