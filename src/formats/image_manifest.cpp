#include "formats/image_manifest.hpp"

#include <nlohmann/json.hpp>

#include "formats/json_depth.hpp"
#include "util/path.hpp"

namespace cudamedic::formats {
namespace {

struct ImageDocuments {
  const std::map<std::string, std::string>& texts;

  [[nodiscard]] bool has(const std::string& path) const {
    return texts.contains(normal_path("/" + path));
  }
  [[nodiscard]] nlohmann::json at(const std::string& path) const {
    if (!has(path)) throw std::invalid_argument(path + " is missing");
    const auto& text = texts.at(normal_path("/" + path));
    if (nests_too_deeply(text)) throw std::invalid_argument(path + " nests too deeply");
    return nlohmann::json::parse(text);
  }
};

std::string blob_path(const nlohmann::json& descriptor) {
  return "blobs/" + replace_all(descriptor.at("digest").get<std::string>(), ":", "/");
}

// An index may list other indexes, platforms that were not saved, and attestations.
nlohmann::json oci_manifest(const ImageDocuments& documents, const std::string& architecture) {
  auto document = documents.at("index.json");
  for (int depth = 0; depth < 4 && document.contains("manifests"); ++depth) {
    std::string chosen;
    for (const auto& entry : document["manifests"]) {
      const auto platform =
          entry.value("platform", nlohmann::json::object()).value("architecture", "");
      if (platform != "unknown" && documents.has(blob_path(entry)) &&
          (chosen.empty() || platform == (architecture == "aarch64" ? "arm64" : "amd64")))
        chosen = blob_path(entry);
    }
    if (chosen.empty()) throw std::invalid_argument("its index lists no image that it holds");
    document = documents.at(chosen);
  }
  return document;
}

}  // namespace

Result<ImageManifest> read_image_manifest(const std::map<std::string, std::string>& documents,
                                          const std::string& architecture) {
  const ImageDocuments archive{documents};
  if (!archive.has("manifest.json") && !archive.has("index.json"))
    return fail("it has no manifest.json or index.json; unpack a `docker export`, and use --root");
  try {
    ImageManifest image;
    std::string settings_path;
    if (archive.has("manifest.json")) {
      const auto all = archive.at("manifest.json");
      if (all.size() > 1) return fail("it holds several images; save only one");
      const auto& manifest = all.at(0);
      manifest.at("Layers").get_to(image.layers);
      manifest.at("Config").get_to(settings_path);
      if (const auto tags = manifest.value("RepoTags", nlohmann::json()); !tags.empty())
        tags.at(0).get_to(image.name);
    } else {
      const auto manifest = oci_manifest(archive, architecture);
      for (const auto& layer : manifest.at("layers")) image.layers.push_back(blob_path(layer));
      settings_path = blob_path(manifest.at("config"));
    }
    auto settings = archive.at(settings_path)["config"];
    if (!settings["Env"].is_null()) settings["Env"].get_to(image.variables);
    if (!settings["User"].is_null()) settings["User"].get_to(image.user);
    if (!settings["WorkingDir"].is_null()) settings["WorkingDir"].get_to(image.folder);
    return image;
  } catch (const std::exception& error) {
    const std::string_view why = error.what();
    return fail("its manifest is damaged: " +
                std::string(contains(why, "] ") ? after(why, "] ") : why));
  }
}

}  // namespace cudamedic::formats
