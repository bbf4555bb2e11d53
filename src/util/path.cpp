#include "util/path.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/text.hpp"

namespace cudamedic::inline util {

std::string join_path(std::string_view folder, std::string_view name) {
  if (name.starts_with('/') || folder.empty()) return std::string(name);
  std::string path(folder);
  if (!name.empty() && !path.ends_with('/')) path += '/';
  return path.append(name);
}

std::string parent_path(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return "";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string file_name(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string normal_path(std::string_view path) {
  Strings kept;
  for (const auto name : words(path, "/")) {
    if (name == "..") {
      if (!kept.empty()) kept.pop_back();
    } else if (name != ".") {
      kept.emplace_back(name);
    }
  }
  return "/" + join(kept, "/");
}

std::string public_url(std::string_view url) {
  while (url.ends_with('/')) url.remove_suffix(1);
  const auto rest = after(url, "://");
  if (!contains(before(rest, "/"), "@")) return std::string(url);
  return std::string(before(url, "://")).append("://").append(after(rest, "@"));
}

std::string relative_target(std::string_view path, std::string_view target) {
  auto from = words(path, "/");
  from.pop_back();
  const auto to = words(target, "/");
  const auto [up, down] = std::ranges::mismatch(from, to);
  Strings steps(static_cast<std::size_t>(from.end() - up), "..");
  steps.insert(steps.end(), down, to.end());
  return steps.empty() ? "." : join(steps, "/");
}

bool names_working_folder(std::string_view entry) {
  return entry.starts_with('.') && normal_path("/folder/" + std::string(entry)) == "/folder";
}

bool is_within(std::string_view path, std::string_view folder) {
  if (folder.empty() || !path.starts_with(folder)) return false;
  return path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/';
}

std::string percent_encoded(std::string_view text) {
  std::string url;
  for (const char c : text)
    url += is_word_character(c) || contains("/.-:@~+", {&c, 1})
               ? std::string(1, c)
               : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return url;
}

std::string percent_decoded(std::string_view url) {
  std::string text;
  for (std::size_t at = 0; at < url.size(); ++at) {
    const auto code = url[at] == '%' ? to_integer(url.substr(at + 1, 2), 16) : std::nullopt;
    text += code ? static_cast<char>(*code) : url[at];
    if (code) at += 2;
  }
  return text;
}

}  // namespace cudamedic::inline util
