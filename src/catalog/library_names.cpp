#include "catalog/library_names.hpp"

namespace cudamedic::inline catalog {

const Component* library_of_file(const Catalog& catalog, std::string_view name) {
  if (!name.starts_with("lib") || !contains(name, ".so")) return nullptr;
  const auto stem = before(name, ".so");
  return first_where(catalog.components(),
                     [&](const auto& library) { return matches_any(stem, library.files); });
}

const Component* library_of_symbol(const Catalog& catalog, std::string_view symbol) {
  return first_where(catalog.components(),
                     [&](const auto& library) { return matches_any(symbol, library.symbols); });
}

const Component* library_named(const Catalog& catalog, std::string_view name) {
  const auto* component = catalog.component(name);
  return component == nullptr || component->files.empty() ? nullptr : component;
}

std::string soname_in(const Component& library, const Version& cuda) {
  std::string suffix;
  for (const auto& [since, pattern] : library.sonames) {
    if (cuda >= since) suffix = pattern;
  }
  if (suffix.empty()) return "";
  suffix = replace_all(suffix, "X", std::to_string(cuda[0]));
  return library.files[0] + ".so." + replace_all(suffix, "Y", std::to_string(cuda[1]));
}

Version cuda_of_soname(const Catalog& catalog, std::string_view name) {
  const auto* library = library_of_file(catalog, name);
  Version cuda;
  if (library == nullptr) return cuda;
  for (const auto& release : catalog.cuda().releases) {
    if (soname_in(*library, release.version) != name) continue;
    if (cuda.differs(release.version, 1)) return {};
    cuda = cuda.known() ? cuda.first(1) : release.version;
  }
  return cuda;
}

std::string original_soname(const Catalog& catalog, std::string_view name) {
  constexpr std::size_t kTagSize = 9;  // A separator, and eight digits of a hash.
  const auto stem = before(name, ".so");
  if (stem.size() <= kTagSize || !matches(stem.substr(stem.size() - kTagSize), "[-.]*") ||
      !to_integer(stem.substr(stem.size() - kTagSize + 1), 16))
    return std::string(name);
  const auto plain = std::string(stem.substr(0, stem.size() - kTagSize)) + ".so.";
  const auto version = version_in_name(name);
  const auto longer = plain + version.first(2).text();
  return cuda_of_soname(catalog, longer).known() ? longer : plain + version.first(1).text();
}

Version version_in_name(std::string_view name) {
  return Version(after(name.substr(name.rfind('/') + 1), ".so."));
}

bool is_torch_library(std::string_view name) {
  static const Strings patterns = {"libc10*.so",        "libtorch.so",        "libtorch_cpu.so",
                                   "libtorch_cuda*.so", "libtorch_python.so", "libcaffe2*.so"};
  return matches_any(name, patterns);
}

bool is_torch_symbol(std::string_view symbol) {
  if (!symbol.starts_with("_Z"))
    return symbol.starts_with("THP") || symbol.starts_with("aoti_torch_");
  // The outermost namespace follows the marks for a vtable, type information or a const member.
  const auto scope = symbol.substr(std::min(symbol.find_first_of("0123456789"), symbol.size()));
  static const Strings patterns = {"3c10*", "2at[0-9]*", "5torch*", "6caffe2*",
                                   "8pybind116detail11type_casterIN2at*"};
  return matches_any(scope, patterns) || contains(scope, "THP");
}

bool is_runtime_library(std::string_view name) {
  static const Strings patterns = {"libc.so*",       "libm.so*",     "libdl.so*",
                                   "librt.so*",      "libutil.so*",  "ld-linux*",
                                   "libpthread.so*", "libgcc_s.so*", "libstdc++.so*"};
  return matches_any(name, patterns);
}

bool is_unrelated_library(const Catalog& catalog, std::string_view name) {
  return library_of_file(catalog, name) == nullptr && !is_torch_library(name) &&
         !is_runtime_library(name);
}

bool takes_string(std::string_view symbol) {
  return contains(symbol, "__cxx11") || matches(symbol, "_Z*[KER]Ss*");
}

std::string server_architecture(const std::string& architecture) {
  return architecture == "aarch64" ? "sbsa" : architecture;
}

std::string cuda_tag(const Version& cuda) { return fmt::format("cu{}{}", cuda[0], cuda[1]); }

std::string torch_index(std::string_view tag) {
  return fmt::format("https://download.pytorch.org/whl/{}", tag);
}

}  // namespace cudamedic::inline catalog
