// The GPU architectures that a file has code for.

#include "probe/describe.hpp"

namespace cudamedic::probe {
namespace {

// A section of this size has so many headers that a thread is worth its cost.
constexpr std::uint64_t kLargeSection = 4U << 20U;

}  // namespace

void start_reading_gpu_code(SurveyState& survey, const loader::ObjectFile& object) {
  const auto section = object.elf.section(".nv_fatbin");
  if (!section || survey.gpu_code.contains(object.real_path)) return;
  auto read = [section, file = survey.reader.open(object.real_path)]() -> FatbinTargets {
    if (!file) return fail(file.error());
    return formats::read_fatbin_targets(*section,
                                        [&](std::uint64_t offset, std::span<char> buffer) {
                                          return (*file)->read(offset, buffer);
                                        });
  };
  survey.gpu_code[object.real_path] = section->size > kLargeSection
                                          ? os::in_background(std::move(read))
                                          : std::async(std::launch::deferred, std::move(read));
}

GpuCode read_gpu_code(SurveyState& survey, const loader::ObjectFile& object) {
  start_reading_gpu_code(survey, object);
  if (!survey.gpu_code.contains(object.real_path)) return {};
  const auto& targets = survey.gpu_code[object.real_path].get();
  if (!targets) {
    survey.reader.note_problem({.message = targets.error().message, .path = object.real_path});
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
