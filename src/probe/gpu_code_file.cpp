#include "probe/gpu_code_file.hpp"

#include "formats/fatbin.hpp"

namespace cudamedic::probe {

bool holds_gpu_code(const loader::ObjectFile& object) {
  return object.elf.section(".nv_fatbin").has_value();
}

GpuCode read_gpu_code(os::Reader& reader, const loader::ObjectFile& object) {
  const auto section = object.elf.section(".nv_fatbin");
  if (!section) return {};
  const auto targets = reader.open(object.real_path).and_then([&](const auto& file) {
    return formats::read_fatbin_targets(
        *section,
        [&](std::uint64_t offset, std::span<char> buffer) { return file->read(offset, buffer); });
  });
  if (!targets) {
    reader.note_problem({.message = targets.error().message, .path = object.real_path});
    return {};
  }
  GpuCode code;
  for (const auto& target : *targets) {
    const auto isa =
        target.isa_major > 0 ? Version::of({target.isa_major, target.isa_minor}) : Version();
    (target.is_ptx ? code.ptx : code.cubin).push_back({target.sm, target.suffix, isa});
  }
  return code;
}

}  // namespace cudamedic::probe
