#include "repair/assignment_effect.hpp"

#include "repair/shell_variables.hpp"
#include "util/ranges.hpp"

namespace cudamedic::repair {
namespace {

// Whether `entry` has a file of the same name as one in the folders that the block puts first.
bool hides(const std::string& entry, const std::string& folders, os::Reader& reader) {
  const auto names = reader.list(entry);
  return any(words(folders, ":"), [&](std::string_view folder) {
    return folder != entry &&
           any(reader.list(folder), [&](const auto& name) { return has(names, name); });
  });
}

}  // namespace

Effect effect_on(const Action& action, const std::optional<std::string>& value,
                 os::Reader& reader) {
  const auto& wanted = action.arguments.back();
  if (!value)
    return action.kind == Action::Kind::unset || action.kind == Action::Kind::drop ? Effect::none
                                                                                   : Effect::undoes;
  if (*value == kEarlierEntries) return Effect::none;
  if (action.kind <= Action::Kind::unset)
    return action.kind == Action::Kind::set && known_text(*value) == wanted ? Effect::none
                                                                            : Effect::undoes;
  const bool is_prepend = action.kind == Action::Kind::prepend;
  if (is_prepend && !contains(*value, kEarlierEntries)) return Effect::undoes;
  auto effect = Effect::none;
  for (const auto piece : words(is_prepend ? before(*value, kEarlierEntries) : *value, ":\x02")) {
    const auto entry = known_text(std::string(piece));
    if (!entry) effect = Effect::unknown;
    if (entry && (is_prepend ? hides(*entry, wanted, reader) : *entry == wanted))
      return Effect::undoes;
  }
  return effect;
}

}  // namespace cudamedic::repair
