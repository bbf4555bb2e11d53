#include "loader/system_loader.hpp"

#include <algorithm>
#include <set>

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

// The length of `$NAME` or `${NAME}` at the start of `text`; zero when it is not there.
std::size_t token_length(std::string_view text, const std::string& name) {
  if (text.starts_with("${" + name + "}")) return name.size() + 3;
  if (!text.starts_with("$" + name)) return 0;
  const auto length = name.size() + 1;
  return length < text.size() && is_word_character(text[length]) ? 0 : length;
}

}  // namespace

SystemLoader::SystemLoader(os::Reader& reader, ObjectFiles& files,
                           const os::Environment& environment, std::string architecture)
    : reader_(&reader),
      files_(&files),
      environment_(&environment),
      architecture_(std::move(architecture)),
      platform_(architecture_) {
  // These are compiled into ld.so, and follow from the distribution's layout.
  const auto has_multiarch = [&](const std::string& name) {
    return reader.exists("/usr/lib/" + triplet() + name) ||
           reader.exists("/lib/" + triplet() + name);
  };
  if (has_multiarch("/libc.so.6") ||
      (has_multiarch("") && !reader.exists("/usr/lib64/libc.so.6"))) {
    lib_folder_ = "lib/" + triplet();
    default_folders_ = {"/" + lib_folder_, "/usr/" + lib_folder_, "/lib", "/usr/lib"};
  } else if (reader.real_path("/usr/lib64") == "/usr/lib64" ||
             reader.real_path("/lib64") == "/lib64") {
    lib_folder_ = "lib64";
    default_folders_ = {"/lib64", "/usr/lib64"};
  } else {
    lib_folder_ = "lib";
    default_folders_ = {"/usr/lib", "/lib"};
  }
  // Another machine's processor is unknown, so this one's stands in for it.
  if (architecture_ == "x86_64") {
    hwcaps_ = os::processor_hwcaps_folders();
    if (!hwcaps_.empty()) platform_ = os::processor_platform();
  }
  read_cache();
  find_c_library();
  if (glibc_ < Version("2.33")) hwcaps_.clear();
}

void SystemLoader::read_cache() {
  auto file = reader_->open("/etc/ld.so.cache");
  if (!file) {
    reader_->note_problem(file.error());
    return;
  }
  cache_file_ = std::move(*file);
  auto entries = formats::read_loader_cache(cache_file_->bytes());
  if (!entries) {
    reader_->note_problem({.message = entries.error().message, .path = "/etc/ld.so.cache"});
    return;
  }
  cache_ = std::move(*entries);
  const auto flags = cache_flags(architecture_);
  std::erase_if(cache_, [&](const auto& entry) { return entry.flags != flags; });
}

void SystemLoader::find_c_library() {
  auto paths = cached("libc.so.6");
  for (const auto& folder : default_folders_) paths.push_back(folder + "/libc.so.6");
  for (const auto& path : paths) {
    if (!reader_->is_file(path)) continue;
    has_c_library_ = true;
    // Before 2.34 the file is named for its version. Later, not every release adds a symbol
    // version, so the newest of those is only a lower bound and the banner is exact.
    const auto real = reader_->real_path(path);
    glibc_ = Version(after(file_name(real), "libc-"));
    const auto* libc = files_->probe(path).object;
    const auto file = reader_->open(path);
    if (glibc_.known() || libc == nullptr || !file) return;
    for (const auto name : libc->symbols.defined_versions()) {
      const Version version(after(name, "GLIBC_"));
      if (sorts_before(glibc_, version)) glibc_ = version;
    }
    const auto data = libc->elf.section(".rodata").value_or(formats::FileRange{});
    const auto banner = os::find_in_file(**file, data.offset, data.size, "release version 2.", 32);
    glibc_ = find_version(banner).or_else(glibc_);
    return;
  }
}

Strings SystemLoader::cached(std::string_view name) const {
  const bool has_legacy = !(glibc_ >= Version("2.37"));
  const auto usable_features = has_legacy ? kLegacyTlsFeature | kLegacyX8664Feature : 0;
  std::vector<std::pair<std::ptrdiff_t, std::string>> ranked;
  for (const auto& entry : cache_) {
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
  if (glibc_ >= Version("2.37")) return {};
  Strings names = {"tls", platform_};
  if (architecture_ == "x86_64") names.emplace_back("x86_64");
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
  if (!is_new || !reader_->is_folder(folder)) return entry->second;
  Strings subfolders;
  for (const auto& level : hwcaps_) subfolders.push_back("glibc-hwcaps/" + level);
  append(subfolders, legacy_subfolders());
  for (const auto& name : subfolders) {
    const auto path = join_path(folder, name);
    if (reader_->is_folder(path)) entry->second.push_back(path);
  }
  entry->second.push_back(folder);
  return entry->second;
}

std::string SystemLoader::expand(std::string_view text, const std::string& origin) const {
  std::string expanded;
  while (contains(text, "$")) {
    expanded += before(text, "$");
    text.remove_prefix(text.find('$'));
    std::size_t length = 0;
    for (const auto& [token, value] :
         {std::pair("ORIGIN", &origin), {"LIB", &lib_folder_}, {"PLATFORM", &platform_}}) {
      if (length != 0) break;
      length = token_length(text, token);
      if (length != 0) expanded += *value;
    }
    if (length == 0) expanded += '$';
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return expanded.append(text);
}

Strings SystemLoader::configured_folders() {
  constexpr std::size_t kLongestConfiguration = 1U << 20U;
  Strings folders;
  std::set<std::string> seen;
  Strings files = {"/etc/ld.so.conf"};
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto text = reader_->text(files[index], kLongestConfiguration);
    for (const auto whole : lines(text)) {
      const auto line = trim(before(whole, "#"));
      if (line.starts_with('/') && seen.insert(normal_path(line)).second)
        folders.push_back(normal_path(line));
      if (!line.starts_with("include")) continue;
      for (const auto pattern : words(line.substr(7))) {
        for (const auto& file : reader_->glob("/", join_path(parent_path(files[index]), pattern))) {
          add_once(files, reader_->real_path(file));
        }
      }
    }
  }
  return folders;
}

}  // namespace cudamedic::loader
