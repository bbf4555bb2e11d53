#include "project/uv_settings.hpp"

#include "catalog/toml_row.hpp"

namespace cudamedic::project {
namespace {

void add_uv_places(const Row& row, PackagePlaces& places) {
  if (row.flag("no-index")) places.uses_index = false;
  if (row.has("index-url")) places.index = row.text("index-url");
  append(places.extra_indexes, row.strings("extra-index-url"));
  append(places.find_links, row.strings("find-links"));
  for (const auto& index : row.rows("index")) {
    // An explicit index serves only the packages that a project pins to it.
    if (index.flag("explicit")) continue;
    if (index.text("format") == "flat") {
      places.find_links.push_back(index.required("url"));
    } else if (index.flag("default")) {
      places.index = index.required("url");
    } else {
      places.extra_indexes.push_back(index.required("url"));
    }
  }
}

}  // namespace

PackagePlaces read_uv_settings(std::string_view text) {
  try {
    return read_toml("", text, [](const Row& file) {
      PackagePlaces places;
      add_uv_places(file, places);
      add_uv_places(file.row("pip"), places);
      return places;
    });
  } catch (const DataError&) {
    return {};
  }
}

}  // namespace cudamedic::project
