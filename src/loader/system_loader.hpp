#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/loader_cache.hpp"
#include "loader/object_files.hpp"
#include "os/environment.hpp"
#include "version/version.hpp"

namespace cudamedic::loader {

// How one machine's ld.so is set up: what all its processes share.
class SystemLoader {
 public:
  SystemLoader(os::Reader& reader, ObjectFiles& files, const os::Environment& environment,
               std::string architecture);

  [[nodiscard]] os::Reader& reader() const { return *reader_; }
  [[nodiscard]] ObjectFiles& files() const { return *files_; }
  [[nodiscard]] const os::Environment& environment() const { return *environment_; }
  [[nodiscard]] const std::string& architecture() const { return architecture_; }
  // Debian's name for the architecture, such as x86_64-linux-gnu.
  [[nodiscard]] std::string triplet() const { return architecture_ + "-linux-gnu"; }
  [[nodiscard]] const Strings& default_folders() const { return default_folders_; }
  [[nodiscard]] const Version& glibc() const { return glibc_; }
  [[nodiscard]] bool has_c_library() const { return has_c_library_; }
  [[nodiscard]] const std::vector<formats::LoaderCacheEntry>& cache() const { return cache_; }

  // The cache's files for `name`. The loader tries only the first.
  [[nodiscard]] Strings cached(std::string_view name) const;
  // The folders that the loader tries for one search path entry: those of its subfolders for
  // processor features that exist, then itself.
  const Strings& variants(const std::string& folder);
  // `text` with $ORIGIN, $LIB and $PLATFORM replaced.
  [[nodiscard]] std::string expand(std::string_view text, const std::string& origin) const;
  // The folders of /etc/ld.so.conf: what ldconfig would read, not what the loader does.
  Strings configured_folders();

 private:
  void read_cache();
  void find_c_library();
  [[nodiscard]] Strings legacy_subfolders() const;

  os::Reader* reader_;
  ObjectFiles* files_;
  const os::Environment* environment_;
  std::string architecture_;
  std::string platform_;
  std::string lib_folder_;
  Strings default_folders_;
  Strings hwcaps_;
  Version glibc_;
  bool has_c_library_ = false;
  std::unique_ptr<os::File> cache_file_;
  std::vector<formats::LoaderCacheEntry> cache_;
  std::map<std::string, Strings> variants_;
};

}  // namespace cudamedic::loader
