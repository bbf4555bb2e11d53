#include "loader/library_search.hpp"

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::loader {
namespace {

class Search {
 public:
  Search(SystemLoader& system, const std::string& name, const SearchRequest& request)
      : system_(system), request_(request) {
    result_.library.name = name;
  }

  SearchResult run() && {
    if (contains(result_.library.name, "/")) {
      consider(system_.reader.absolute(result_.library.name), via::kPath, true);
      return std::move(result_);
    }
    for (const auto& list : request_.lists) {
      if (is_finished()) break;
      if (list.folders == nullptr) {
        walk_cache();
      } else {
        walk_folders(list);
      }
    }
    if (!has_winner()) note_places();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool has_winner() const { return !result_.library.path.empty(); }
  [[nodiscard]] bool is_finished() const { return has_winner() && !request_.lists_other_copies; }

  void walk_folders(const SearchList& list) {
    for (const auto& folder : *list.folders) {
      auto outcome = ProbeOutcome::absent;
      for (const auto& variant : system_.variants(folder)) {
        outcome = consider(join_path(variant, result_.library.name), list.via, true);
        if (is_finished()) return;
      }
      if (outcome == ProbeOutcome::loop) return;
    }
  }

  void walk_cache() {
    bool is_first = true;
    for (const auto& path : system_.cached(result_.library.name)) {
      const auto holds = [&](const std::string& folder) { return is_within(path, folder); };
      const bool is_barred = request_.skips_default_folders && any(system_.default_folders, holds);
      if (consider(path, via::kCache, is_first && !is_barred) == ProbeOutcome::absent && is_first) {
        note_other(path, via::kCache, "the cache names it, but it is gone");
      }
      is_first = false;
    }
  }

  ProbeOutcome consider(const std::string& path, std::string_view rule, bool may_win) {
    auto probe = system_.files.probe(path);
    if (probe.outcome == ProbeOutcome::absent) return probe.outcome;
    if (probe.object != nullptr) {
      if (formats::architecture_name(probe.object->elf.machine) != system_.architecture) {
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
    result_.object = probe.object;
    result_.path_as_built = path;
    result_.library.path = system_.reader.tidy(path);
    result_.library.real_path = system_.reader.real_path(path);
    result_.library.via = rule;
    result_.library.defect = probe.defect;
    return probe.outcome;
  }

  void note_other(const std::string& path, std::string_view rule, const std::string& defect) {
    const auto real = system_.reader.resolve(path);
    const auto identity = real ? real->path : path;
    if (identity == result_.library.real_path || has(seen_, identity)) return;
    seen_.push_back(identity);
    result_.library.others.push_back(
        {.path = system_.reader.tidy(path), .via = std::string(rule), .defect = defect});
  }

  void note_places() {
    for (const auto& list : request_.lists) {
      const std::string rule(list.via);
      if (list.folders == nullptr) {
        result_.library.searched.push_back({.path = "/etc/ld.so.cache", .via = rule});
        continue;
      }
      for (const auto& folder : *list.folders) {
        add_once(result_.library.searched, {.path = normal_path(folder), .via = rule});
      }
    }
  }

  SystemLoader& system_;
  const SearchRequest& request_;
  SearchResult result_;
  Strings seen_;
};

}  // namespace

SearchResult search_library(SystemLoader& system, const std::string& name,
                            const SearchRequest& request) {
  return Search(system, name, request).run();
}

}  // namespace cudamedic::loader
