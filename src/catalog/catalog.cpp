#include "catalog/catalog.hpp"

#include "catalog/install_readers.hpp"
#include "catalog/table_readers.hpp"
#include "catalog/toml_row.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

// The lines from `name = [` to `]`; empty when there are none.
std::string_view top_level_list(std::string_view text, const std::string& name) {
  const auto start = text.find("\n" + name + " = [");
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find("\n]", start) + 2 - start);
}

}  // namespace

std::pair<std::string, std::string_view> Catalog::file(const std::string& name) const {
  const auto replacement = replacements_.find(name);
  if (replacement == replacements_.end()) return {name + ".toml", built_in_data().at(name)};
  return {replacement->second.origin, replacement->second.text};
}

template <typename Table, typename Read>
const Table& Catalog::load(std::optional<Table>& table, const std::string& name, Read read) const {
  if (table) return *table;
  const auto [origin, text] = file(name);
  return table.emplace(read_toml(origin, text, read));
}

Catalog::Catalog(std::map<std::string, DataFile> replacements)
    : replacements_(std::move(replacements)) {
  // A mistake in a user's file should show at once, not on the one machine that needs the table.
  if (!replacements_.empty()) {
    std::ignore = std::tie(cuda(), drivers(), gpus(), libraries(), frameworks(), goals(), pages(),
                           apis(), statuses(), sources(), direct_archives(), systems(), recipes());
    for (const auto& component : sources().components) std::ignore = releases(component.name);
  }
}

const CudaTable& Catalog::cuda() const { return load(cuda_, "cuda", read_cuda); }

const DriverTable& Catalog::drivers() const { return load(drivers_, "drivers", read_drivers); }

const GpuTable& Catalog::gpus() const { return load(gpus_, "gpus", read_gpus); }

const LibraryTable& Catalog::libraries() const {
  return load(libraries_, "libraries", read_libraries);
}

const FrameworkTable& Catalog::frameworks() const {
  return load(frameworks_, "frameworks", read_frameworks);
}

const GoalTable& Catalog::goals() const { return load(goals_, "goals", read_goals); }

const std::vector<FindingPage>& Catalog::pages() const {
  return load(pages_, "findings", read_pages);
}
const std::vector<ApiChange>& Catalog::apis() const { return load(apis_, "apis", read_apis); }
const StatusTable& Catalog::statuses() const { return load(statuses_, "statuses", read_statuses); }

const SourceTable& Catalog::sources() const { return load(sources_, "sources", read_sources); }
const std::vector<SourceTable::Direct>& Catalog::direct_archives() const {
  return load(direct_archives_, "archives", read_direct_archives);
}
const SystemTable& Catalog::systems() const { return load(systems_, "systems", read_systems); }

const std::vector<Recipe>& Catalog::recipes() const {
  return load(recipes_, "recipes", read_recipes);
}

const std::vector<Release>& Catalog::releases(const std::string& name) const {
  if (const auto known = releases_.find(name); known != releases_.end()) return known->second;
  const auto* component = sources().component(name);
  const std::string table =
      component != nullptr && component->is_framework ? "framework_releases" : "library_releases";
  auto [origin, text] = file(table);
  // Parsing all of a file would take as long as the rest of a plan. We know our own files' layout.
  if (!replacements_.contains(table)) text = top_level_list(text, name);
  return releases_[name] =
             read_toml(origin, text, [&](const Row& row) { return read_releases(row, name); });
}

std::string Catalog::date() const {
  const auto [origin, text] = file("edition");
  return read_toml(origin, text, [](const Row& row) { return row.required("date"); });
}

const FindingPage* Catalog::page(std::string_view id) const {
  return first_where(pages(), [&](const FindingPage& item) { return item.id == id; });
}

FindingTraits Catalog::traits(std::string_view id) const {
  const auto* found = page(id);
  return found == nullptr ? FindingTraits() : found->traits;
}

std::vector<SignatureText> Catalog::signatures() const {
  std::vector<SignatureText> texts;
  for (const auto& [name, file] : replacements_) {
    if (name.starts_with(kSignatureFolder)) append(texts, read_signatures(file.origin, file.text));
  }
  for (const auto& [name, text] : built_in_data()) {
    if (name.starts_with(kSignatureFolder) && !replacements_.contains(std::string(name)))
      append(texts, built_in_signatures_of(std::string(name) + ".toml"));
  }
  return texts;
}

}  // namespace cudamedic
