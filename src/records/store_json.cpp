#include "formats/package_indexes.hpp"
#include "records/codec.hpp"
#include "records/stored_files.hpp"

namespace cudamedic::records {

namespace {

struct StoreFormat {
  static constexpr int kVersion = 1;
  static constexpr int kIndent = 2;
  static constexpr bool kIsBounded = false;
};

void describe(Fields<StoreFormat>& fields, Artifact& whole) {
  REQUIRED_FIELDS(path, sha256, size);
  OPTIONAL_FIELDS(members, given_at);
}

void describe(Fields<StoreFormat>& fields, Part& whole) {
  REQUIRED_FIELDS(name, version, cuda, architecture, source);
  fields.required("runtime_only", whole.selection.is_runtime_only);
  fields.required("extras", whole.selection.extras);
  REQUIRED_FIELDS(archives);
  OPTIONAL_FIELDS(size);
  fields.optional("for_lock_only", whole.is_for_lock_only);
}

void describe(Fields<StoreFormat>& fields, Stack& whole) { REQUIRED_FIELDS(cuda, parts); }

void describe(Fields<StoreFormat>& fields, Lock& whole) { REQUIRED_FIELDS(needs, specs, parts); }

// Refuses a part whose names could act as paths or options, and gives it its id.
Result<Part> validated_part(Part part) {
  const auto damaged = [](const std::string& reason) { return fail("it is damaged: " + reason); };
  if (!part.version.known() || part.archives.empty())
    return damaged("a part has no version or no archives");
  Strings names = {part.name, part.architecture, part.source};
  Strings paths;
  for (auto& artifact : part.archives) {
    if (!formats::is_sha256(artifact.sha256)) return damaged("an archive's hash is not a SHA-256");
    artifact.size = formats::summable_size(artifact.size);
    if (part.source != part_source::kFile)
      (part.source == part_source::kNvidia ? paths : names).push_back(artifact.path);
  }
  for (const auto& name : names) {
    if (!formats::is_plain_relative_path(name) || contains(name, "/"))
      return damaged(fmt::format("'{}' is not a plain name", name));
  }
  for (const auto& path : paths) {
    if (!formats::is_plain_relative_path(path))
      return damaged(fmt::format("'{}' is not a plain relative path", path));
  }
  part.size = formats::summable_size(part.size);
  part.id = part_id(part);
  return part;
}

}  // namespace

Json part_json(const Part& part) { return Form<Part, StoreFormat>::write(part); }

std::string write_part(const Part& part) { return write_document<StoreFormat>(part); }

Result<Part> read_part(std::string_view text) {
  return read_document<StoreFormat, Part>(text).and_then(validated_part);
}

std::string write_stack(const Stack& stack) { return write_document<StoreFormat>(stack); }

Result<Stack> read_stack(std::string_view text) { return read_document<StoreFormat, Stack>(text); }

std::string write_lock(const Lock& lock) {
  // A lock is shared, so it must hold nothing that is particular to this machine.
  auto portable = lock;
  for (auto& part : portable.parts) {
    part.size = 0;
    part.is_for_lock_only = false;
    for (auto& artifact : part.archives) artifact.given_at.clear();
  }
  return write_document<StoreFormat>(portable);
}

Result<Lock> read_lock(std::string_view text) {
  auto lock = TRY(read_document<StoreFormat, Lock>(text));
  for (auto& part : lock.parts) {
    part = TRY(validated_part(part));
    for (auto& artifact : part.archives) artifact.given_at.clear();
  }
  return lock;
}

}  // namespace cudamedic::records
