#include "porting/sources.hpp"

#include "porting/expression.hpp"
#include "porting/source_text.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::porting {
namespace {

constexpr std::size_t kLongestSource = 4U << 20U;
// A folder of more entries holds data.
constexpr std::size_t kMostEntries = 5000;

bool holds(const Strings& names, const Strings& patterns) {
  return any(names, [&](const std::string& name) { return matches_any(name, patterns); });
}

// An environment, or what an earlier build has left.
bool holds_no_source(const std::string& folder, const Strings& names) {
  return names.size() > kMostEntries ||
         matches_any(file_name(folder), {".*", "__pycache__", "CMakeFiles", "node_modules"}) ||
         holds(names, {"pyvenv.cfg", "conda-meta", "temp.*-*"}) ||
         (has(names, "CMakeCache.txt") && !has(names, "CMakeLists.txt"));
}

bool is_set_aside(const std::string& folder, const Strings& names) {
  const Strings vendors = {"third*party", "3rd*party",    "extern*",
                           "deps",        "dependencies", "vendor*"};
  const auto name = lower_case(file_name(folder));
  return matches_any(name, {"doc", "docs", "example", "examples", "samples", "test", "tests"}) ||
         has(names, ".git") ||
         (matches_any(lower_case(file_name(parent_path(folder))), vendors) &&
          holds(names, {"CMakeLists.txt", "setup.py", "LICENSE*", "README*"}));
}

}  // namespace

SourceFile::SourceFile(std::string_view path, std::string text, bool is_aside)
    : text_(std::move(text)), kinds_(kinds_of(path, text_)), is_aside_(is_aside) {}

const std::string& SourceFile::code(const std::string& kind) const {
  const auto [code, is_new] = code_.try_emplace(kind);
  if (is_new) code->second = code_of(text_, kind);
  return code->second;
}

void SourceFile::change(std::string text) {
  if (text == text_) return;
  text_ = std::move(text);
  is_changed_ = true;
  code_.clear();
}

Sources read_sources(os::Reader& reader, const std::string& top, const std::string& within) {
  Sources sources;
  const auto package = top + within;
  for (std::vector<std::pair<std::string, bool>> open = {{top, !within.empty()}}; !open.empty();) {
    const auto [folder, is_aside] = open.back();
    open.pop_back();
    for (const auto& name : Strings(reader.list(folder))) {
      const auto path = join_path(folder, name);
      if (!reader.link_target(path).empty()) continue;
      if (reader.is_folder(path)) {
        const auto& names = reader.list(path);
        if (is_within(package, path) || !holds_no_source(path, names))
          open.emplace_back(path, path != package && (is_aside || is_set_aside(path, names)));
      } else if (!kinds_by_name(name).empty()) {
        if (auto text = reader.bytes(path, kLongestSource))
          sources.try_emplace(path.substr(top.size() + 1), path, *std::move(text), is_aside);
      }
    }
  }
  return sources;
}

std::string build_files_code(const Sources& sources) {
  const Expression helps_setup(R"(\b(cpp_extension|setuptools|extra_compile_args|nvcc)\b)");
  std::string code;
  for (const auto& [path, file] : sources) {
    if (file.is_aside()) continue;
    const bool is_helper = path.ends_with(".py") && helps_setup.occurs_in(file.text());
    for (const std::string kind : {"setup", "cmake", "make"}) {
      if (has(file.kinds(), kind) || (is_helper && kind == "setup")) code += file.code(kind) + "\n";
    }
  }
  return code;
}

bool compiles_with_torch(const Sources& sources) {
  const Expression use(
      R"(#\s*include\s*[<"](torch|ATen|c10|THC?)/|find_package\(Torch\b|\bcpp_extension\b)");
  // Lua Torch has a CMake package of the same name, and its own TH and THC.
  return !any(sources, [](const auto& entry) { return entry.first.ends_with(".rockspec"); }) &&
         any(sources, [&](const auto& entry) {
           return !entry.second.is_aside() && use.occurs_in(entry.second.text());
         });
}

Strings paths_ending_in(const Sources& sources, std::string_view name) {
  const auto tail = normal_path(fmt::format("/{}", name));
  if (sources.contains(tail.substr(1))) return {tail.substr(1)};
  Strings paths;
  for (const auto& [path, file] : sources) {
    if (path.ends_with(tail)) paths.push_back(path);
  }
  return paths;
}

}  // namespace cudamedic::porting
