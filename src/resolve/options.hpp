#pragma once

// What a plan chooses among.

#include <deque>
#include <vector>

#include "catalog/catalog.hpp"
#include "model/machine.hpp"
#include "model/stack_plan.hpp"

namespace cudamedic {

// One version of one build of a component.
struct Option {
  std::string name;
  Version version;
  const Release* release = nullptr;
  bool is_installed = false;
  bool is_beyond_tables = false;

  [[nodiscard]] Version built_with() const { return release->preferred("cuda"); }
};

bool meets(const Option& option, const Wish& wish);

// Makes options, and keeps alive the releases that no table holds.
class Catalogue {
 public:
  explicit Catalogue(const Catalog& catalog) : catalog_(&catalog) {}

  // The tables' options, and those that `wishes` name which can exist between or after them.
  std::vector<Option> options(const std::string& name, const std::vector<Wish>& wishes);
  // JetPack's own version, and for CUDA the later releases that it can also run.
  std::vector<Option> jetson_options(const std::string& name, const DriverTable::JetPack& jetpack,
                                     const std::vector<Wish>& wishes);
  Option installed(const Package& package);

 private:
  std::vector<Option> listed(const std::string& name);
  void add_unlisted(std::vector<Option>& options, const Wish& wish) const;
  const Release* keep(Release release) { return &made_.emplace_back(std::move(release)); }

  const Catalog* catalog_;
  std::deque<Release> made_;
};

}  // namespace cudamedic
