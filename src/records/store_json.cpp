#include "records/store_json.hpp"

#include <fmt/format.h>

#include "formats/package_indexes.hpp"
#include "records/json_values.hpp"

namespace cudamedic {
namespace {

constexpr int kStoreFormat = 1;

std::string store_document(const Json& fields) {
  Json whole = {{"format", kStoreFormat}};
  whole.update(fields);
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <typename Read>
auto read_store_document(std::string_view text, Read read) -> Result<decltype(read(Json()))> {
  try {
    const auto whole = Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
      if (depth > 16) throw std::invalid_argument("it is nested too deeply");
      return true;
    });
    if (whole.at("format") != kStoreFormat) return fail("a newer cudamedic wrote it");
    return read(whole);
  } catch (const std::exception& error) {
    return fail(fmt::format("it is damaged: {}", contains(error.what(), "] ")
                                                     ? after(error.what(), "] ")
                                                     : error.what()));
  }
}

std::string plain_name(const Json& value, bool may_hold_folders = false) {
  auto name = value.get<std::string>();
  if (!is_plain_relative_path(name) || (!may_hold_folders && contains(name, "/")))
    throw std::invalid_argument(fmt::format("'{}' is no plain name", name));
  return name;
}

Part part_from(const Json& object) {
  Part part{.name = plain_name(object.at("name")),
            .version = Version(object.at("version").get<std::string>()),
            .cuda = Version(object.at("cuda").get<std::string>()),
            .architecture = plain_name(object.at("architecture")),
            .source = plain_name(object.at("source")),
            .selection = {object.at("runtime_only"), object.at("extras")},
            .size = summable_size(object.value("size", std::int64_t{0})),
            .is_for_lock_only = object.value("for_lock_only", false)};
  for (const auto& item : object.at("archives")) {
    part.archives.push_back({part.source == part_source::kFile
                                 ? item.at("path").get<std::string>()
                                 : plain_name(item.at("path"), part.source == part_source::kNvidia),
                             item.at("sha256"), summable_size(item.at("size")),
                             item.value("members", Strings()), item.value("given_at", "")});
    if (!is_sha256(part.archives.back().sha256))
      throw std::invalid_argument("a hash is no SHA-256");
  }
  if (!part.version.known() || part.archives.empty())
    throw std::invalid_argument("a part is empty");
  part.id = part_id(part);
  return part;
}

}  // namespace

Json part_json(const Part& part) {
  const auto archive_json = [](const Archive& archive) {
    Json object = {{"path", archive.path}, {"sha256", archive.sha256}, {"size", archive.size}};
    if (!archive.members.empty()) object["members"] = archive.members;
    if (!archive.given_at.empty()) object["given_at"] = archive.given_at;
    return object;
  };
  Json object = {{"name", part.name},
                 {"version", part.version.text()},
                 {"cuda", part.cuda.text()},
                 {"architecture", part.architecture},
                 {"source", part.source},
                 {"runtime_only", part.selection.is_runtime_only},
                 {"extras", part.selection.extras},
                 {"archives", array_of(part.archives, archive_json)}};
  if (part.size != 0) object["size"] = part.size;
  if (part.is_for_lock_only) object["for_lock_only"] = true;
  return object;
}

std::string write_part(const Part& part) { return store_document(part_json(part)); }

Result<Part> read_part(std::string_view text) { return read_store_document(text, part_from); }

std::string write_stack(const Stack& stack) {
  return store_document({{"cuda", stack.cuda.text()}, {"parts", stack.parts}});
}

Result<Stack> read_stack(std::string_view text) {
  return read_store_document(text, [](const Json& whole) {
    return Stack{.cuda = Version(whole.at("cuda").get<std::string>()), .parts = whole.at("parts")};
  });
}

std::string write_lock(const Lock& lock) {
  // It is shared, so it holds nothing of this machine.
  const auto portable = [](Part part) {
    part.size = 0;
    part.is_for_lock_only = false;
    for (auto& archive : part.archives) archive.given_at.clear();
    return part_json(part);
  };
  return store_document(
      {{"needs", lock.needs}, {"specs", lock.specs}, {"parts", array_of(lock.parts, portable)}});
}

Result<Lock> read_lock(std::string_view text) {
  return read_store_document(as_utf8(text), [](const Json& whole) {
    Lock lock{.needs = whole.at("needs"), .specs = whole.at("specs")};
    for (const auto& item : whole.at("parts")) {
      for (auto& archive : lock.parts.emplace_back(part_from(item)).archives)
        archive.given_at.clear();
    }
    return lock;
  });
}

}  // namespace cudamedic
