#include "loader/library_search.hpp"

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::loader {
namespace {

struct Search {
  SystemLoader& system;
  const SearchRequest& request;
  SearchResult result;
  Strings seen;  // The real paths of the other copies.

  SearchResult run() && {
    if (contains(result.library.name, "/")) {
      consider(system.reader.absolute(result.library.name), via::kPath, true);
      return std::move(result);
    }
    for (const auto& list : request.lists) {
      if (is_finished()) break;
      if (list.folders == nullptr) {
        walk_cache();
      } else {
        walk_folders(list);
      }
    }
    if (!has_winner()) note_places();
    return std::move(result);
  }

 private:
  [[nodiscard]] bool has_winner() const { return !result.library.path.empty(); }
  [[nodiscard]] bool is_finished() const { return has_winner() && !request.lists_other_copies; }

  void walk_folders(const SearchList& list) {
    for (const auto& folder : *list.folders) {
      auto outcome = ProbeOutcome::absent;
      for (const auto& variant : system.variants(folder)) {
        outcome = consider(join_path(variant, result.library.name), list.via, true);
        if (is_finished()) return;
      }
      if (outcome == ProbeOutcome::loop) return;
    }
  }

  void walk_cache() {
    bool is_first = true;
    for (const auto& path : system.cached(result.library.name)) {
      const auto holds = [&](const std::string& folder) { return is_within(path, folder); };
      const bool is_barred = request.skips_default_folders && any(system.default_folders, holds);
      if (consider(path, via::kCache, is_first && !is_barred) == ProbeOutcome::absent && is_first)
        note_other(path, via::kCache, "the cache lists it, but it does not exist");
      is_first = false;
    }
  }

  ProbeOutcome consider(const std::string& path, std::string_view rule, bool may_win) {
    auto probe = system.files.probe(path);
    if (probe.outcome == ProbeOutcome::absent) return probe.outcome;
    if (probe.object != nullptr) {
      if (formats::architecture_name(probe.object->elf.machine) != system.architecture) {
        probe = {.outcome = ProbeOutcome::foreign, .defect = "built for another processor"};
      } else if (probe.object->elf.is_program) {
        probe = {.outcome = ProbeOutcome::broken, .defect = "a program, not a library"};
      }
    }
    const bool ends_search =
        probe.outcome == ProbeOutcome::usable || probe.outcome == ProbeOutcome::broken;
    if (!ends_search || !may_win || has_winner()) {
      note_other(path, rule, probe.defect);
      return probe.outcome;
    }
    result.object = probe.object;
    result.path_as_built = path;
    result.library.path = system.reader.tidy(path);
    result.library.real_path = system.reader.real_path(path);
    result.library.via = rule;
    result.library.defect = probe.defect;
    return probe.outcome;
  }

  void note_other(const std::string& path, std::string_view rule, const std::string& defect) {
    const auto real = system.reader.resolve(path);
    const auto identity = real ? real->path : path;
    if (identity == result.library.real_path || has(seen, identity)) return;
    seen.push_back(identity);
    result.library.others.push_back(
        {.path = system.reader.tidy(path), .via = std::string(rule), .defect = defect});
  }

  void note_places() {
    for (const auto& list : request.lists) {
      const std::string rule(list.via);
      if (list.folders == nullptr) {
        result.library.searched.push_back({.path = "/etc/ld.so.cache", .via = rule});
        continue;
      }
      for (const auto& folder : *list.folders)
        add_once(result.library.searched, {.path = normal_path(folder), .via = rule});
    }
  }
};

}  // namespace

SearchResult search_library(SystemLoader& system, const std::string& name,
                            const SearchRequest& request) {
  return Search{system, request, {.library = {.name = name}}}.run();
}

}  // namespace cudamedic::loader
