#pragma once

#include <functional>

#include "formats/elf_symbols.hpp"
#include "os/reader.hpp"

namespace cudamedic::loader {

// A mapped program or shared library.
struct ObjectFile {
  std::string real_path;
  os::FileStatus status;
  std::unique_ptr<os::File> file;
  formats::ElfFile elf;
  formats::ElfSymbols symbols{elf};

  // Hard links and bind mounts give one file several real paths.
  [[nodiscard]] bool is_same_file(const ObjectFile& other) const;
};

// The state of a path, as far as it decides the loader's next step.
enum class ProbeOutcome : std::uint8_t {
  usable,
  absent,
  unreadable,  // The loader continues with the next folder.
  foreign,     // Of another class or processor; likewise.
  loop,        // The loader gives up this list of folders.
  broken,      // The loader stops.
};

struct ObjectProbe {
  ProbeOutcome outcome = ProbeOutcome::absent;
  const ObjectFile* object = nullptr;
  std::string defect;
};

// Opens each ELF file once, however many processes load it.
class ObjectFiles {
 public:
  explicit ObjectFiles(os::Reader& source) : reader(source) {}

  ObjectProbe probe(std::string_view path);
  // Null when it is not a usable ELF file; the reason is added to the reader's problems.
  const ObjectFile* get(std::string_view path);
  [[nodiscard]] bool is_open(std::string_view path) const;
  // Unmaps a file that turned out not to be needed. No process may hold it.
  void release(const ObjectFile& object);
  // Gives back the memory of each file that was opened since the last call, unless it `stays`.
  void drop_new_pages(const std::function<bool(const ObjectFile&)>& stays);
  // The `length` bytes from the first `marker` in the file's .rodata; empty when it is not there.
  std::string find_constant(std::string_view path, std::string_view marker, std::size_t length);

  os::Reader& reader;

 private:
  struct Entry {
    ObjectProbe probe;
    std::unique_ptr<ObjectFile> object;
    bool is_new = true;
  };

  Entry read(const os::Reader::Found& found);

  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace cudamedic::loader
