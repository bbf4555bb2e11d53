#include "loader/system_loader.hpp"

#include <set>

#include "formats/fields.hpp"
#include "os/identity.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::loader {
namespace {

constexpr std::uint64_t kLegacyTlsFeature = 1ULL << 63U;
constexpr std::uint64_t kLegacyX8664Feature = 1ULL << 1U;

// The flags that ldconfig gives a glibc library of this architecture.
std::int32_t cache_flags(std::string_view architecture) {
  if (architecture == "aarch64") return 0x0A03;
  return architecture == "ppc64le" ? 0x0503 : 0x0303;
}

}  // namespace

SystemLoader::SystemLoader(ObjectFiles& object_files, const os::Environment& variables,
                           std::string processor)
    : reader(object_files.reader),
      files(object_files),
      environment(variables),
      architecture(std::move(processor)),
      platform_(architecture) {
  // These are compiled into ld.so, and follow from the distribution's layout.
  const auto has_multiarch = [&](const std::string& name) {
    return reader.exists("/usr/lib/" + triplet() + name) ||
           reader.exists("/lib/" + triplet() + name);
  };
  if (has_multiarch("/libc.so.6") ||
      (has_multiarch("") && !reader.exists("/usr/lib64/libc.so.6"))) {
    lib_folder_ = "lib/" + triplet();
    default_folders = {"/" + lib_folder_, "/usr/" + lib_folder_, "/lib", "/usr/lib"};
  } else if (reader.real_path("/usr/lib64") == "/usr/lib64" ||
             reader.real_path("/lib64") == "/lib64") {
    lib_folder_ = "lib64";
    default_folders = {"/lib64", "/usr/lib64"};
  } else {
    lib_folder_ = "lib";
    default_folders = {"/usr/lib", "/lib"};
  }
  // Another machine's processor is unknown, so this one's stands in for it.
  if (architecture == "x86_64") {
    hwcaps_ = os::processor_hwcaps_folders();
    if (!hwcaps_.empty()) platform_ = os::processor_platform();
  }
  if (const auto read = read_cache(); !read) reader.note_problem(read.error());
  find_c_library();
  if (glibc < Version("2.33")) hwcaps_.clear();
}

Result<void> SystemLoader::read_cache() {
  cache_file_ = TRY(reader.open("/etc/ld.so.cache"));
  auto entries = formats::read_loader_cache(cache_file_->bytes());
  if (!entries) return fail({.message = entries.error().message, .path = "/etc/ld.so.cache"});
  cache = std::move(*entries);
  const auto flags = cache_flags(architecture);
  std::erase_if(cache, [&](const auto& entry) { return entry.flags != flags; });
  return {};
}

void SystemLoader::find_c_library() {
  auto paths = cached("libc.so.6");
  for (const auto& folder : default_folders) paths.push_back(folder + "/libc.so.6");
  for (const auto& path : paths) {
    if (!reader.is_file(path)) continue;
    has_c_library = true;
    // Before 2.34 the file is named for its version. Later, not every release adds a symbol
    // version, so the newest of those is only a lower bound and the banner is exact.
    const auto real = reader.real_path(path);
    glibc = Version(after(file_name(real), "libc-"));
    const auto* libc = files.probe(path).object;
    if (glibc.known() || libc == nullptr) return;
    for (const auto name : libc->symbols.defined_versions()) {
      const Version version(after(name, "GLIBC_"));
      if (sorts_before(glibc, version)) glibc = version;
    }
    glibc = find_version(files.find_constant(path, "release version 2.", 32)).or_else(glibc);
    return;
  }
}

Strings SystemLoader::cached(std::string_view name) const {
  const bool has_legacy = !(glibc >= Version("2.37"));
  const auto usable_features = has_legacy ? kLegacyTlsFeature | kLegacyX8664Feature : 0;
  std::vector<std::pair<std::ptrdiff_t, std::string>> ranked;
  for (const auto& entry : cache) {
    if (entry.name != name || (entry.legacy_hwcaps & ~usable_features) != 0) continue;
    const auto level = std::ranges::find(hwcaps_, entry.hwcaps_folder);
    if (level == hwcaps_.end() && !entry.hwcaps_folder.empty()) continue;
    ranked.emplace_back(level - hwcaps_.begin(), entry.path);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& item) { return item.first; });
  Strings paths;
  for (auto& [rank, path] : ranked) paths.push_back(std::move(path));
  return paths;
}

// Before 2.37: every combination of "tls", the platform and the processor's features.
Strings SystemLoader::legacy_subfolders() const {
  if (glibc >= Version("2.37")) return {};
  Strings names = {"tls", platform_};
  if (architecture == "x86_64") names.emplace_back("x86_64");
  Strings subfolders;
  for (unsigned mask = (1U << names.size()) - 1; mask > 0; --mask) {
    Strings chosen;
    for (std::size_t bit = 0; bit < names.size(); ++bit) {
      if (((mask >> (names.size() - 1 - bit)) & 1U) != 0) chosen.push_back(names[bit]);
    }
    add_once(subfolders, join(chosen, "/"));
  }
  return subfolders;
}

const Strings& SystemLoader::variants(const std::string& folder) {
  const auto [entry, is_new] = variants_.try_emplace(folder);
  if (!is_new || !reader.is_folder(folder)) return entry->second;
  Strings subfolders;
  for (const auto& level : hwcaps_) subfolders.push_back("glibc-hwcaps/" + level);
  append(subfolders, legacy_subfolders());
  for (const auto& name : subfolders) {
    const auto path = join_path(folder, name);
    if (reader.is_folder(path)) entry->second.push_back(path);
  }
  entry->second.push_back(folder);
  return entry->second;
}

std::string SystemLoader::expand(std::string_view text, const std::string& origin) const {
  // One token at a time, because "$$" is not an escape here.
  const auto pieces = split(text, "$");
  std::string expanded(pieces[0]);
  for (const auto piece : std::span(pieces).subspan(1))
    expanded += formats::expand_template(
        "$" + std::string(piece),
        {{"ORIGIN", origin}, {"LIB", lib_folder_}, {"PLATFORM", platform_}});
  return expanded;
}

Strings SystemLoader::configured_folders() {
  constexpr std::size_t kLongestConfiguration = 1U << 20U;
  Strings folders;
  std::set<std::string> seen;
  Strings pending = {"/etc/ld.so.conf"};
  for (std::size_t index = 0; index < pending.size(); ++index) {
    const auto text = reader.text(pending[index], kLongestConfiguration);
    for (const auto whole : lines(text)) {
      const auto line = trim(before(whole, "#"));
      if (line.starts_with('/') && seen.insert(normal_path(line)).second)
        folders.push_back(normal_path(line));
      if (!line.starts_with("include")) continue;
      for (const auto pattern : words(line.substr(7))) {
        for (const auto& file : reader.glob("/", join_path(parent_path(pending[index]), pattern)))
          add_once(pending, reader.real_path(file));
      }
    }
  }
  return folders;
}

}  // namespace cudamedic::loader
