#include "formats/package_indexes.hpp"

#include <nlohmann/json.hpp>

#include "formats/fields.hpp"
#include "formats/json_depth.hpp"
#include "util/ranges.hpp"

namespace cudamedic::formats {
namespace {

using nlohmann::json;

Result<json> parse_object(std::string_view text) {
  auto whole = nests_too_deeply(text) ? json() : json::parse(text, nullptr, false);
  if (!whole.is_object()) return fail("it is not the JSON that was expected");
  return whole;
}

std::string text_at(const json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end()) return "";
  if (found->is_number_integer()) return found->dump();
  return found->is_string() ? found->get<std::string>() : "";
}

// createrepo writes these files. It escapes "<" in text, quotes with '"', and nests no element in
// one of the same name.
struct XmlElement {
  std::string_view attributes;
  std::string_view text;  // Up to its first child.

  [[nodiscard]] std::string attribute(std::string_view name) const {
    return std::string(before(after(attributes, fmt::format(" {}=\"", name)), "\""));
  }
};

// The first of that name; empty when there is none.
XmlElement xml_element(std::string_view xml, std::string_view name) {
  const auto opening = fmt::format("<{}", name);
  for (auto rest = after(xml, opening); !rest.empty(); rest = after(rest, opening)) {
    if (rest[0] == ' ' || rest[0] == '>') return {before(rest, ">"), before(after(rest, ">"), "<")};
  }
  return {};
}

ListedArtifact located_in_rpm_repository(std::string_view xml) {
  const auto checksum = xml_element(xml, "checksum");
  return {.path = xml_element(xml, "location").attribute("href"),
          .sha256 = checksum.attribute("type") == "sha256" ? std::string(checksum.text) : ""};
}

}  // namespace

bool is_sha256(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_plain_relative_path(std::string_view path) {
  return !path.empty() && !path.starts_with('/') && !path.starts_with('-') &&
         is_plain_text(path, "/.+~-") && !has(split(path, "/"), "..");
}

std::vector<Version> read_manifest_labels(std::string_view html) {
  std::vector<Version> labels;
  for (auto rest = after(html, "redistrib_"); !rest.empty(); rest = after(rest, "redistrib_")) {
    const Version label(rest);
    if (label.known() && rest.substr(label.text().size()).starts_with(".json"))
      add_once(labels, label);
  }
  return labels;
}

Result<std::vector<ListedArtifact>> read_manifest(std::string_view text,
                                                  const std::string& platform) {
  const auto whole = TRY(parse_object(text));
  std::vector<ListedArtifact> artifacts;
  for (const auto& [name, component] : whole.items()) {
    if (!component.is_object()) continue;
    const auto builds = component.find(component.contains(platform) ? platform : "linux-all");
    if (builds == component.end() || !builds->is_object()) continue;
    const auto variants = builds->contains("relative_path") ? json{{"", *builds}} : *builds;
    for (const auto& [variant, leaf] : variants.items()) {
      artifacts.push_back({name, text_at(component, "version"), cuda_in_tag(variant),
                           text_at(leaf, "relative_path"), lower_case(text_at(leaf, "sha256")),
                           summable_size(to_integer(text_at(leaf, "size")).value_or(0))});
    }
  }
  return artifacts;
}

std::string release_hash(std::string_view release, std::string_view name) {
  for (const auto line : lines(release)) {
    const auto fields = words(line);
    if (fields.size() == 3 && fields[2] == name && is_sha256(fields[0]))
      return std::string(fields[0]);
  }
  return "";
}

std::vector<ListedArtifact> read_apt_packages(std::string_view text) {
  std::vector<ListedArtifact> artifacts;
  for (auto rest = text; !rest.empty(); rest = after(rest, "\n\n")) {
    const auto paragraph = before(rest, "\n\n");
    const auto version = field(paragraph, "Version");
    const auto path = field(paragraph, "Filename");
    artifacts.push_back(
        {field(paragraph, "Package"), version.substr(version.find(':') + 1),
         cuda_in_tag(version).or_else(Version(after(field(paragraph, "Package"), "-cuda-"))),
         path.substr(path.starts_with("./") ? 2 : 0), field(paragraph, "SHA256"),
         to_integer(field(paragraph, "Size")).value_or(0)});
  }
  return artifacts;
}

ListedArtifact read_rpm_index(std::string_view xml) {
  return located_in_rpm_repository(before(after(xml, "<data type=\"primary\">"), "</data>"));
}

std::vector<ListedArtifact> read_rpm_packages(std::string_view xml, std::string_view architecture) {
  std::vector<ListedArtifact> artifacts;
  for (auto rest = after(xml, "<package "); !rest.empty(); rest = after(rest, "<package ")) {
    const auto package = before(rest, "<package ");
    const auto built_for = xml_element(package, "arch").text;
    if (built_for != architecture && built_for != "noarch") continue;
    const auto version = xml_element(package, "version");
    auto artifact = located_in_rpm_repository(package);
    artifact.name = xml_element(package, "name").text;
    artifact.version = version.attribute("ver") + "-" + version.attribute("rel");
    artifact.cuda = cuda_in_tag(artifact.version).or_else(Version(after(artifact.name, "-cuda-")));
    artifact.size =
        summable_size(to_integer(xml_element(package, "size").attribute("package")).value_or(0));
    artifacts.push_back(std::move(artifact));
  }
  return artifacts;
}

std::vector<ListedArtifact> read_source_links(std::string_view html) {
  std::vector<ListedArtifact> artifacts;
  for (auto rest = after(html, "<a "); !rest.empty(); rest = after(rest, "<a ")) {
    const auto tag = before(rest, "</a>");
    const auto quoted = after(tag, "href=");
    if (quoted.empty() || contains(tag, "data-yanked")) continue;
    const auto link = replace_all(before(quoted.substr(1), quoted.substr(0, 1)), "&amp;", "&");
    const std::string path(before(link, "#"));
    const auto name = path.substr(path.rfind('/') + 1);
    const auto stem = before(before(name, ".tar."), ".zip");
    if (stem.size() == name.size()) continue;
    artifacts.push_back({.name = name,
                         .version = std::string(stem.substr(stem.rfind('-') + 1)),
                         .path = path,
                         .sha256 = std::string(after(link, "#sha256="))});
  }
  return artifacts;
}

Result<std::vector<ListedArtifact>> read_conda_records(std::string_view text) {
  const auto whole = TRY(parse_object(text));
  std::vector<ListedArtifact> artifacts;
  std::vector<const json*> open = {&whole};
  while (!open.empty()) {
    const auto& node = *open.back();
    open.pop_back();
    if (node.is_object() && node.contains("fn") && node.contains("version")) {
      artifacts.push_back({.name = text_at(node, "name"),
                           .version = text_at(node, "version"),
                           .path = text_at(node, "fn"),
                           .sha256 = text_at(node, "sha256"),
                           .size = summable_size(to_integer(text_at(node, "size")).value_or(0)),
                           .url = text_at(node, "url")});
      for (const auto& need : node.value("depends", json())) {
        if (need.is_string())
          artifacts.back().needs.emplace_back(before(need.get<std::string>(), " "));
      }
    } else if (node.is_structured()) {
      for (const auto& child : node) open.push_back(&child);
    }
  }
  return artifacts;
}

}  // namespace cudamedic::formats
