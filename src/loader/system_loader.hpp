#pragma once

#include "formats/loader_cache.hpp"
#include "loader/object_files.hpp"
#include "os/environment.hpp"
#include "version/version.hpp"

namespace cudamedic::loader {

// How one machine's ld.so is set up: what all its processes share.
class SystemLoader {
 public:
  SystemLoader(ObjectFiles& object_files, const os::Environment& variables, std::string processor);

  // Debian's name for the architecture, such as x86_64-linux-gnu.
  [[nodiscard]] std::string triplet() const { return architecture + "-linux-gnu"; }
  // The cache's files for `name`. The loader tries only the first.
  [[nodiscard]] Strings cached(std::string_view name) const;
  // The folders that the loader tries for one search path entry: those of its subfolders for
  // processor features that exist, then itself.
  const Strings& variants(const std::string& folder);
  // `text` with $ORIGIN, $LIB and $PLATFORM replaced.
  [[nodiscard]] std::string expand(std::string_view text, const std::string& origin) const;
  // The folders of /etc/ld.so.conf: what ldconfig would read, not what the loader does.
  Strings configured_folders();

  os::Reader& reader;
  ObjectFiles& files;
  const os::Environment& environment;
  std::string architecture;
  Strings default_folders;
  Version glibc;
  bool has_c_library = false;
  std::vector<formats::LoaderCacheEntry> cache;

 private:
  Result<void> read_cache();
  void find_c_library();
  [[nodiscard]] Strings legacy_subfolders() const;

  std::string platform_, lib_folder_;
  Strings hwcaps_;
  std::unique_ptr<os::File> cache_file_;
  std::map<std::string, Strings> variants_;
};

}  // namespace cudamedic::loader
