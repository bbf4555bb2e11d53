#include "formats/wheel_links.hpp"

#include <nlohmann/json.hpp>

#include "formats/json_depth.hpp"
#include "util/path.hpp"
#include "version/requirement.hpp"

namespace cudamedic::formats {
namespace {

// `name` ends in "=". Minified pages leave the quotes out.
std::string link_attribute(std::string_view tag, std::string_view name) {
  const auto rest = after(tag, name);
  const bool is_quoted = rest.starts_with('"') || rest.starts_with('\'');
  const auto value = is_quoted ? before(rest.substr(1), rest.substr(0, 1))
                               : rest.substr(0, rest.find_first_of(" \t\r\n>"));
  const auto text = replace_all(replace_all(value, "&gt;", ">"), "&lt;", "<");
  return replace_all(replace_all(text, "&#43;", "+"), "&amp;", "&");
}

constexpr std::size_t kDateLength = 10;

std::vector<PackageLink> links_in_json(std::string_view page) {
  using nlohmann::json;
  const auto whole = nests_too_deeply(page) ? json() : json::parse(page, nullptr, false);
  if (!whole.contains("files")) return {};
  std::vector<PackageLink> links;
  for (const auto& file : whole["files"]) {
    const auto text = [](const json& object, const char* key) {
      return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
    };
    if (file.contains("yanked") && file["yanked"] != false && !file["yanked"].is_null()) continue;
    links.push_back({text(file, "filename"), std::string(before(text(file, "url"), "#")),
                     file.contains("hashes") ? lower_case(text(file["hashes"], "sha256")) : "",
                     text(file, "requires-python"),
                     text(file, "upload-time").substr(0, kDateLength)});
  }
  return links;
}

}  // namespace

std::optional<WheelName> read_wheel_name(std::string_view file) {
  if (!file.ends_with(".whl") || !is_plain_text(file, ".+-")) return std::nullopt;
  const auto parts = split(file.substr(0, file.size() - 4), "-");
  if ((parts.size() != 5 && parts.size() != 6) || parts[0].empty() || !Version(parts[1]).known())
    return std::nullopt;
  const auto tags = [&](std::size_t from_end) {
    return to_strings(words(parts[parts.size() - from_end], "."));
  };
  return WheelName{.distribution = normal_distribution_name(parts[0]),
                   .version = std::string(before(parts[1], "+")),
                   .label = lower_case(after(parts[1], "+")),
                   .pythons = tags(3),
                   .abis = tags(2),
                   .platforms = tags(1)};
}

std::string version_in_file_name(std::string_view file, std::string_view package) {
  if (const auto wheel = read_wheel_name(file))
    return wheel->distribution == package ? wheel->version : "";
  for (const std::string_view ending : {".tar.gz", ".tar.bz2", ".tgz", ".zip"}) {
    if (!file.ends_with(ending) || file.size() <= package.size() + ending.size()) continue;
    const auto version = file.substr(0, file.size() - ending.size()).substr(package.size() + 1);
    if (normal_distribution_name(file.substr(0, package.size())) == package &&
        Version(version).known() && is_plain_text(file, ".+-"))
      return std::string(version);
  }
  return "";
}

std::vector<PackageLink> read_package_links(std::string_view page) {
  if (trim(page).starts_with('{')) return links_in_json(page);
  std::vector<PackageLink> links;
  for (auto rest = after(page, "<a "); !rest.empty(); rest = after(rest, "<a ")) {
    const auto tag = before(before(rest, "<a "), "</a>");
    const auto link = link_attribute(tag, "href=");
    if (link.empty() || contains(tag, "data-yanked")) continue;
    const auto address = before(link, "#");
    links.push_back({.file = file_name(percent_decoded(before(address, "?"))),
                     .address = std::string(address),
                     .sha256 = lower_case(after(link, "#sha256=")),
                     .requires_python = link_attribute(tag, "data-requires-python="),
                     .uploaded = link_attribute(tag, "data-upload-time=").substr(0, kDateLength)});
  }
  return links;
}

std::string absolute_link(std::string_view page, std::string_view link) {
  const auto path = before(link, "?");
  if (contains(path, "://")) return std::string(link);
  if (link.starts_with("//")) return fmt::format("{}:{}", before(page, ":"), link);
  page = before(page, "?");
  const auto host_end =
      contains(page, "://") ? std::min(page.find('/', page.find("://") + 3), page.size()) : 0;
  auto folder = "/" + std::string(page.substr(host_end));
  if (matches_any(folder, {"*.html", "*.htm"})) folder = parent_path(folder);
  return fmt::format("{}{}{}", page.substr(0, host_end), normal_path(join_path(folder, path)),
                     link.substr(path.size()));
}

}  // namespace cudamedic::formats
