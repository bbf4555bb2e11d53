#include "model/environment_plan.hpp"

namespace cudamedic::inline model {

std::optional<std::string> value_after(const Action& action, const std::string& value) {
  if (action.kind == Action::Kind::unset) return std::nullopt;
  const auto& given = action.arguments.at(1);
  if (action.kind == Action::Kind::set) return given;
  const auto named = to_strings(split(given, ":"));
  auto entries = action.kind == Action::Kind::prepend ? named : Strings();
  const auto& name = action.arguments[0];
  const auto* separators = name == "LD_LIBRARY_PATH" ? ":;" : ":";
  for (const auto entry : words(value, name == "LD_PRELOAD" ? ": " : separators)) {
    if (!has(named, entry)) entries.emplace_back(entry);
  }
  return entries.empty() ? std::nullopt : std::optional(join(entries, ":"));
}

}  // namespace cudamedic::inline model
