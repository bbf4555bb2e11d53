#include "loader/object_files.hpp"

#include "model/load_trace.hpp"

namespace cudamedic::loader {
namespace {

ObjectProbe probe_of_error(const Error& error) {
  auto outcome = ProbeOutcome::broken;
  if (error.kind == Error::Kind::absent) outcome = ProbeOutcome::absent;
  if (error.kind == Error::Kind::denied) outcome = ProbeOutcome::unreadable;
  if (error.kind == Error::Kind::loop) outcome = ProbeOutcome::loop;
  return {
      .outcome = outcome,
      .defect = error.kind == Error::Kind::denied ? std::string(kPermissionDenied) : error.message};
}

}  // namespace

bool ObjectFile::is_same_file(const ObjectFile& other) const {
  return status.device == other.status.device && status.inode == other.status.inode;
}

ObjectFiles::Entry ObjectFiles::read(const os::Reader::Found& found) {
  auto file = reader.open(found.path);
  if (!file) return {.probe = probe_of_error(file.error())};
  const auto bytes = (*file)->bytes();
  (*file)->keep_only_bytes();
  auto elf = formats::read_elf(bytes);
  if (!elf) {
    const auto identity = formats::read_elf_identity(bytes);
    const bool is_foreign = identity && !identity->is_64_bit;
    return {.probe = {.outcome = is_foreign ? ProbeOutcome::foreign : ProbeOutcome::broken,
                      .defect = elf.error().message}};
  }
  auto object = std::make_unique<ObjectFile>(
      ObjectFile{found.path, found.status, std::move(*file), std::move(*elf)});
  const ObjectProbe probe{.outcome = ProbeOutcome::usable, .object = object.get()};
  return {.probe = probe, .object = std::move(object)};
}

ObjectProbe ObjectFiles::probe(std::string_view path) {
  const auto found = reader.resolve(path);
  if (!found) return probe_of_error(found.error());
  auto entry = entries_.find(found->path);
  if (entry == entries_.end()) entry = entries_.emplace(found->path, read(*found)).first;
  return entry->second.probe;
}

const ObjectFile* ObjectFiles::get(std::string_view path) {
  const auto real = reader.real_path(path);
  const auto found = probe(real);
  if (found.object == nullptr && found.outcome != ProbeOutcome::absent)
    reader.note_problem({.message = found.defect, .path = real});
  return found.object;
}

bool ObjectFiles::is_open(std::string_view path) const {
  return entries_.contains(reader.real_path(path));
}

void ObjectFiles::release(const ObjectFile& object) {
  entries_.erase(entries_.find(object.real_path));
}

void ObjectFiles::drop_new_pages(const std::function<bool(const ObjectFile&)>& stays) {
  for (auto& [path, entry] : entries_) {
    if (std::exchange(entry.is_new, false) && entry.object && !stays(*entry.object))
      entry.object->file->drop_pages();
  }
}

std::string ObjectFiles::find_constant(std::string_view path, std::string_view marker,
                                       std::size_t length) {
  const auto* object = probe(path).object;
  const auto data = object == nullptr ? std::nullopt : object->elf.section(".rodata");
  const auto file = reader.open(path);
  return data && file ? os::find_in_file(**file, data->offset, data->size, marker, length) : "";
}

}  // namespace cudamedic::loader
