#pragma once

// What `cudamedic install` keeps.

#include "model/goal.hpp"

namespace cudamedic::inline model {

namespace part_source {
inline constexpr std::string_view kNvidia = "nvidia";
inline constexpr std::string_view kCondaForge = "conda-forge";
inline constexpr std::string_view kPypi = "pypi";
inline constexpr std::string_view kFile = "file";
// What --source and a project may name.
inline constexpr std::array kSources = {kNvidia, kCondaForge, kPypi};
}  // namespace part_source

struct Artifact {
  std::string path;  // Below NVIDIA's compute folder; for other sources, the file's name.
  std::string sha256;
  std::int64_t size = 0;  // Zero is unknown.
  Strings members;        // The packages wanted of a local repository.
  std::string given_at;   // Where a --file was.
};

// Which of a component's packages are wanted.
struct Selection {
  bool is_runtime_only = false;
  Strings extras;

  [[nodiscard]] bool covers(const Selection& wanted) const;
};

// One component in one version, as an unchanging folder.
struct Part {
  std::string id;  // The folder's name.
  std::string name;
  Version version;
  Version cuda;  // What a library is built for: a major version, or one release.
  std::string architecture;
  std::string source;
  Selection selection;
  std::vector<Artifact> archives;
  std::int64_t size = 0;  // Unpacked.
  // A lock chose its archives, and they are not known to be the whole component. It then serves
  // only a request for these very archives, never one for its name and version.
  bool is_for_lock_only = false;
};

// A name that differs whenever the contents can.
std::string part_id(const Part& part);

// Whether both are made of the same bytes. Ids are too short to prove that.
bool has_same_archives(const Part& left, const Part& right);

// A folder of links that shows several parts as one toolkit.
struct Stack {
  std::string name;
  Version cuda;
  Strings parts;
};

// Below a store's path. Its presence is what makes a folder a store.
inline constexpr const char* kStoreLock = "/.cudamedic-store";

struct Store {
  std::string path;
  std::vector<Part> parts;
  std::vector<Stack> stacks;
  std::string default_stack;

  [[nodiscard]] std::string folder_of(const Part& part) const { return path + "/parts/" + part.id; }
  [[nodiscard]] std::string folder_of(const Stack& stack) const {
    return path + "/stacks/" + stack.name;
  }
  [[nodiscard]] std::string default_link() const { return path + "/current"; }
  [[nodiscard]] const Part* part(std::string_view id) const {
    return find_by(parts, &Part::id, id);
  }
  // The one that `inside` is in, or null.
  [[nodiscard]] const Part* part_at(std::string_view inside) const;
  [[nodiscard]] const Stack* stack(std::string_view name) const { return find_named(stacks, name); }
  [[nodiscard]] std::vector<Part> parts_of(const Stack& stack) const;
  // The stack's part for a component, or null.
  [[nodiscard]] const Part* part_of(const Stack& stack, std::string_view name) const;
};

// The stack of these parts, for this CUDA release.
Stack stack_of(std::vector<Part> members, const Version& cuda);

struct ArtifactProgress {
  enum class Stage : std::uint8_t { waiting, downloading, unpacking, done };

  std::string name;
  Stage stage = Stage::waiting;
  std::int64_t received = 0;
  std::int64_t size = 0;
};

// cudamedic.lock
struct Lock {
  Strings needs;  // As the project file had them.
  Strings specs;  // What they came to.
  std::vector<Part> parts;
};

// cudamedic.toml, with its lock if that is up to date.
struct Project {
  std::string path;
  Strings needs;
  std::string source;
  std::vector<Requirement> requirements;  // The needs, with profiles spelt out.
  std::optional<Lock> lock;
  bool has_foreign_lock = false;  // It is for another architecture.
};

}  // namespace cudamedic::inline model
