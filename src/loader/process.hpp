#pragma once

// One process, as glibc's loader would build it.
//
// The loader takes a file's needs breadth first. For each name it first looks among the files
// already loaded, by every name they were asked for and by their sonames. Then it searches:
//
//   1. the RPATH of the file that asks, of the file that loaded that one, and so on, then of the
//      program; all of this only if the file that asks has no RUNPATH
//   2. LD_LIBRARY_PATH
//   3. the RUNPATH of the file that asks, which is never inherited
//   4. ld.so.cache, whose first entry alone counts
//   5. the default folders
//
// A file opened by dlopen is searched for with its caller's paths, but starts a new chain for its
// own needs. Its symbols come from the global scope and from its own needs, and it joins the
// global scope only when opened with RTLD_GLOBAL.
//
// Unlike the loader, a Process continues after a failure, to report every problem.

#include "loader/library_search.hpp"

namespace cudamedic::loader {

struct OpenOptions {
  std::string caller;  // A pattern for the name of the file that calls dlopen; else the program.
  bool is_global = false;
  bool is_deferred = false;
  bool is_optional = false;
  bool is_doubtful = false;
};

class Process {
 public:
  // Selects the names whose shadowed copies are listed too, which takes a longer search.
  using NameFilter = std::function<bool(std::string_view)>;

  // Starts `program`, which may also be a library or absent.
  Process(SystemLoader& system, const std::string& program, NameFilter wants_other_copies);

  // dlopen. Whether the file and all that it needs were found.
  bool open(const std::string& name, const OpenOptions& options = {});
  // What dlopen would find, without loading it.
  [[nodiscard]] LoadedLibrary locate(const std::string& name, const std::string& caller = "") const;
  // The loaded file with this soname or file name, which may be a pattern.
  [[nodiscard]] const ObjectFile* loaded(const std::string& pattern) const;

  [[nodiscard]] const LoadTrace& trace() const { return trace_; }
  // Forgets what has been reported, so that the trace shows only what is loaded from now on.
  void clear_trace() { trace_ = {}; }

 private:
  // What never changes once a file is loaded, shared between copies of the process.
  struct Image {
    const ObjectFile* object = nullptr;
    std::string path;
    std::string origin;
    Strings rpath;
    std::optional<Strings> runpath;
  };
  struct Module {
    std::shared_ptr<const Image> image;
    std::optional<std::size_t> loader;
    Strings names;
    std::vector<std::size_t> needs;
    std::string_view unreported_via;  // Set until some file names it as a need.
    bool has_needs_mapped = false;
    bool lacks_a_need = false;
  };
  using Scope = std::vector<std::size_t>;

  std::size_t add(const ObjectFile* object, const std::string& path_as_built,
                  std::optional<std::size_t> loader);
  [[nodiscard]] Strings folders_of(std::string_view list, std::string_view separators,
                                   const std::string& origin) const;
  [[nodiscard]] std::optional<std::size_t> find_module(auto test) const;
  [[nodiscard]] std::optional<std::size_t> find_by_name(std::string_view name) const;
  [[nodiscard]] std::optional<std::size_t> find_by_pattern(const std::string& pattern) const;
  [[nodiscard]] SearchResult search(const std::string& name, std::size_t requester) const;
  std::optional<std::size_t> map(std::string_view name, std::size_t requester,
                                 const OpenOptions& options, bool is_opened);
  void map_preloads(Scope& scope);
  bool map_needs(Scope& scope, const OpenOptions& options);
  void check_versions(const Module& module);
  void bind(const Scope& members, const Scope& scope);

  SystemLoader* system_;
  NameFilter wants_other_copies_;
  Strings library_path_;
  std::vector<Module> modules_;
  Scope global_scope_;
  bool refuses_executable_stack_ = false;
  LoadTrace trace_;
};

}  // namespace cudamedic::loader
