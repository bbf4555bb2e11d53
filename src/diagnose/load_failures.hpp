#pragma once

// A failed load has many symptoms: one stale library leaves dozens of symbols undefined. They are
// grouped here by cause, so that each rule reports only its own.

#include "catalog/catalog.hpp"
#include "model/machine.hpp"

namespace cudamedic::diagnose {

struct LoadFailure {
  enum class Kind : std::uint8_t {
    missing_library,
    missing_torch,
    cpu_torch,    // It needs torch's CUDA libraries, and torch has none.
    other_torch,  // It was built against another torch.
    stale_objects,
    old_runtime,  // libstdc++ or glibc
    old_driver,
    wrong_copy,  // `library` loads, and lacks what is asked of it.
  };

  Kind kind = Kind::missing_library;
  const Package* package = nullptr;
  const Binary* binary = nullptr;
  const LoadedLibrary* library = nullptr;
  const Component* component = nullptr;  // Of `library`.
  std::string wanted;                    // A library, a version or a symbol.
  std::string needed_by;

  [[nodiscard]] bool is_wrong_copy_of(std::string_view name) const {
    return kind == Kind::wrong_copy && component != nullptr && component->name == name;
  }
  // "libfoo.so needs `c10::bar()`"
  [[nodiscard]] Sentence sentence() const;
};

// At most one failure for each binary, kind and library.
std::vector<LoadFailure> find_load_failures(const Machine& machine, const Catalog& catalog);

// A better copy that `library` shadows: the newest, or the Python environment's own.
const OtherCopy* better_copy(const LoadedLibrary& library);

}  // namespace cudamedic::diagnose
