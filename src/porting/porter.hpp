#pragma once

// Porting: bringing old source up to date with the installed headers. All of it happens in memory,
// so `doctor` foresees exactly what `build` does to its copy.

#include <set>

#include "catalog/catalog.hpp"
#include "porting/installed_files.hpp"
#include "porting/sources.hpp"

namespace cudamedic::porting {

class Porter {
 public:
  // `reader` has to outlive it.
  Porter(Sources sources, os::Reader& reader, const Machine& machine, const Goal& goal,
         const Catalog& catalog);

  // These two return what they have applied.
  std::vector<AppliedPort> scan();
  // `output` is that of a failed build, with the source's own paths made relative.
  std::vector<AppliedPort> answer_errors(std::string_view output);

  [[nodiscard]] const Sources& sources() const { return sources_; }
  [[nodiscard]] const std::vector<AppliedPort>& applied() const { return applied_; }

 private:
  // The files to port, each with the lines that errors have named.
  using Places = std::map<std::string, std::set<std::size_t>>;

  [[nodiscard]] Places files_in_scan(const Port& port) const;
  // Whether the project has its own answer, in a file of the scan or a header that one includes.
  [[nodiscard]] bool is_held_back(const Port& port) const;
  [[nodiscard]] Places places_named(const Pieces& lines) const;
  [[nodiscard]] Places places_at_fault(const Port& port, const Pieces& output, Places named) const;
  [[nodiscard]] Places places_of_error(const Port& port, const Pieces& output,
                                       const Places& named) const;
  void make_edit(const Port::Edit& edit, const std::set<std::size_t>& only_lines,
                 const std::string& kind, SourceFile& file) const;
  void apply(const Port& port, const Places& places, std::vector<AppliedPort>& report);

  Sources sources_;
  std::string build_code_;
  std::set<std::string> included_;  // The names of the headers that the scanned files include.
  InstalledFiles installed_;
  const std::vector<Port>& ports_;
  std::vector<AppliedPort> applied_;
};

// The ports that building this folder would start with.
std::vector<AppliedPort> foresee_ports(os::Reader& reader, const std::string& folder,
                                       const Machine& machine, const Goal& goal,
                                       const Catalog& catalog);

}  // namespace cudamedic::porting
