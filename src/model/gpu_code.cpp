#include "model/gpu_code.hpp"

#include "util/ranges.hpp"

namespace cudamedic::inline model {
namespace {

Strings target_names(const std::vector<GpuTarget>& targets, std::string_view prefix) {
  Strings names;
  for (const auto& target : targets) {
    auto name = fmt::format("{}{}", prefix, target.sm);
    if (target.suffix != '\0') name += target.suffix;
    add_once(names, name);
  }
  return names;
}

}  // namespace

Strings GpuCode::cubin_names() const { return target_names(cubin, "sm_"); }

Strings GpuCode::ptx_names() const { return target_names(ptx, "compute_"); }

Strings GpuCode::names() const {
  auto all = cubin_names();
  append(all, ptx_names());
  return all;
}

std::optional<GpuTarget> parse_gpu_target(std::string_view text) {
  if (text.starts_with("sm_") || text.starts_with("compute_")) text = after(text, "_");
  text = text.substr(0, text.find_first_of("+-"));
  GpuTarget target;
  if (text.ends_with('a') || text.ends_with('f')) {
    target.suffix = text.back();
    text.remove_suffix(1);
  }
  if (contains(text, ".") && after(text, ".").size() != 1) return std::nullopt;
  const auto number = to_integer(replace_all(text, ".", ""));
  if (!number || *number < 10 || *number > 999) return std::nullopt;
  target.sm = static_cast<int>(*number);
  return target;
}

GpuCode parse_gpu_code(const Pieces& names) {
  GpuCode code;
  for (const auto name : names) {
    const auto target = parse_gpu_target(name);
    if (target) (name.starts_with("compute_") ? code.ptx : code.cubin).push_back(*target);
  }
  return code;
}

std::string capability_text(int sm) {
  return sm == 0 ? "" : fmt::format("{}.{}", sm / 10, sm % 10);
}

}  // namespace cudamedic::inline model
