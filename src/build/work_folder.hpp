#pragma once

#include "build/source_tree.hpp"
#include "porting/sources.hpp"

namespace cudamedic::build {

// What a work folder's contents were made from.
struct Stamp {
  std::string source;    // A hash of the source and its ports.
  std::string settings;  // All else that the objects depend on.
};

// The folder in which one package is built for one Python. It outlives the build, so that the next
// one compiles only what has changed.
class WorkFolder {
 public:
  explicit WorkFolder(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  // python/run_backend.py knows these three names.
  [[nodiscard]] std::string copy() const { return path_ + "/source"; }
  [[nodiscard]] std::string launchers() const { return path_ + "/launchers"; }
  [[nodiscard]] std::string objects() const { return path_ + "/objects"; }
  [[nodiscard]] std::string output() const { return path_ + "/output"; }

  // Brings the copy up to date with the source at `top` and its changes in memory. Objects are kept
  // while the settings stay the same. Returns whether the copy is
  // that of an earlier run, whose failures are then still known.
  [[nodiscard]] Result<bool> refresh(const std::string& top, const SourceListing& listing,
                                     const porting::Sources& sources, const Stamp& stamp) const;
  // Writes the changed files that the copy does not hold yet.
  [[nodiscard]] Result<void> save(const porting::Sources& sources) const;

  // The output of each failed try that a port has answered, oldest first.
  [[nodiscard]] Strings failures(const Stamp& stamp) const;
  [[nodiscard]] Result<void> remember_failure(std::string_view output) const;

  // Deletes the files of such names that the build has made.
  [[nodiscard]] Result<void> discard(std::string_view pattern) const;
  // Makes the next build start afresh.
  void distrust() const;

 private:
  [[nodiscard]] bool is_current(const Stamp& stamp) const;

  std::string path_;
};

}  // namespace cudamedic::build
