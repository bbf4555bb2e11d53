// Points the build variables at the chosen stack, and removes other stacks from them.

#include "catalog/library_names.hpp"
#include "environment/draft.hpp"
#include "util/path.hpp"

namespace cudamedic::environment {
namespace {

void drop_other_stacks(const Case& c, Draft& draft, const std::string& home) {
  const auto stacks = c.machine.store.path + "/stacks";
  const auto is_foreign = [&](const std::string& path) {
    return is_within(path, stacks) && !is_within(path, home);
  };
  for (const std::string name : {"PATH", "LD_LIBRARY_PATH", "CPATH", "LIBRARY_PATH"}) {
    for (const auto& entry : to_strings(words(draft.value(name), ":"))) {
      if (is_foreign(draft.real_path(name, entry)))
        draft.drop(name, entry, "it belongs to another stack");
    }
  }
  Strings settings = {"CC", "CXX", "CUDAHOSTCXX"};
  for (const auto& component : c.catalog.components()) append(settings, component.variables);
  for (const auto& name : settings) {
    if (is_foreign(draft.value(name))) draft.unset(name, "it belongs to another stack");
  }
  if (contains(draft.value("NVCC_PREPEND_FLAGS"), "-ccbin " + stacks) && draft.value("CXX").empty())
    draft.set("NVCC_PREPEND_FLAGS", without_ccbin(draft.value("NVCC_PREPEND_FLAGS")),
              "it belongs to another stack");
}

void name_stack_library(const Component& component, const Part& part, const std::string& home,
                        Draft& draft) {
  const auto reason = fmt::format("the stack's {} {}", component.title, part.version);
  for (const auto& name : component.variables) {
    if (name.starts_with("EB") ||
        (draft.value(name).empty() && !matches_any(name, {"*T_ROOT", "NCCL_ROOT", "CUDNN_ROOT*"})))
      continue;
    const std::string below = contains(name, "LIB") ? "/lib64" : "";
    draft.set(name, home + (contains(name, "INCLUDE") ? "/include" : below), reason);
  }
  if (part.selection.is_runtime_only) return;
  draft.add("CPATH", home + "/include", reason);
  if (!draft.lists("LIBRARY_PATH", home + "/lib"))
    draft.add("LIBRARY_PATH", home + "/lib64", reason);
}

}  // namespace

void plan_stack_variables(const Case& c, Draft& draft) {
  const auto& store = c.machine.store;
  if (store.path.empty()) return;
  const auto home = c.stack == nullptr ? "" : store.folder_of(*c.stack);
  drop_other_stacks(c, draft, home);
  if (c.stack == nullptr) return;
  draft.name_stack(c.stack->name);
  for (const auto& part : store.parts_of(*c.stack)) {
    if (const auto* component = library_named(c.catalog, part.name))
      name_stack_library(*component, part, home, draft);
    if (part.name == "tensorrt") draft.add("PATH", home + "/bin", "for trtexec");
  }
}

}  // namespace cudamedic::environment
