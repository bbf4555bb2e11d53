#include "model/store.hpp"

#include "util/path.hpp"

namespace cudamedic::inline model {

bool Selection::covers(const Selection& wanted) const {
  return (!is_runtime_only || wanted.is_runtime_only) &&
         std::ranges::all_of(wanted.extras, [&](const auto& extra) { return has(extras, extra); });
}

std::string part_id(const Part& part) {
  Strings contents = {part.architecture, part.selection.is_runtime_only ? "runtime" : ""};
  for (const auto& archive : part.archives)
    contents.push_back((archive.sha256.empty() ? archive.path : archive.sha256) +
                       join(archive.members, " "));
  std::ranges::sort(contents);
  return fmt::format("{}-{}-{:08x}", part.name, part.version,
                     stable_hash(join(contents, " ")) >> 32U);
}

bool has_same_archives(const Part& left, const Part& right) {
  // conda does not always state a hash before the download.
  return std::ranges::is_permutation(
      left.archives, right.archives, [](const Artifact& one, const Artifact& other) {
        return one.sha256.empty() || other.sha256.empty() ? one.path == other.path
                                                          : one.sha256 == other.sha256;
      });
}

const Part* Store::part_at(std::string_view inside) const {
  return first_where(parts, [&](const Part& item) { return is_within(inside, folder_of(item)); });
}

std::vector<Part> Store::parts_of(const Stack& stack) const {
  std::vector<Part> found;
  for (const auto& id : stack.parts) {
    if (const auto* member = part(id)) found.push_back(*member);
  }
  return found;
}

const Part* Store::part_of(const Stack& stack, std::string_view name) const {
  return first_where(
      parts, [&](const Part& item) { return item.name == name && has(stack.parts, item.id); });
}

Stack stack_of(std::vector<Part> members, const Version& cuda) {
  // The toolkit sorts first, so its files win over a library's of the same name.
  std::ranges::sort(members, {}, &Part::name);
  Stack stack{.name = fmt::format("cuda-{}", cuda.first(2)), .cuda = cuda.first(2)};
  for (const auto& part : members) {
    stack.parts.push_back(part.id);
    if (part.name != "cuda") stack.name += fmt::format("_{}-{}", part.name, part.version.first(2));
  }
  stack.name += fmt::format("-{:06x}", stable_hash(join(stack.parts, " ")) >> 40U);
  return stack;
}

}  // namespace cudamedic::inline model
