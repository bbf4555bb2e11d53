#include "store/link_tree.hpp"

#include "catalog/publishers.hpp"
#include "os/files.hpp"
#include "os/identity.hpp"
#include "store/finishing.hpp"
#include "util/path.hpp"

namespace cudamedic::store {
namespace {

Result<void> create_link_tree(const LinkTree& tree, os::Reader& reader) {
  std::map<std::string, std::string> links = {{"lib", "lib64"}};
  for (const auto& source : tree.sources) {
    for (const auto& name : reader.list(source.folder)) {
      if (!matches_any(name, source.patterns) || name.starts_with("__init__") ||
          name == "__pycache__")
        continue;
      const auto path = join_path(source.folder, name);
      links.emplace(join_path(source.into, source.new_name.empty() ? name : source.new_name), path);
      // Wheels have no unversioned names for the linker.
      if (contains(name, ".so."))
        links.emplace(join_path(source.into, std::string(before(name, ".so.")) + ".so"), path);
    }
  }
  if (links.contains("bin/nvcc"))
    add_toolkit_links(server_architecture(os::processor_architecture()), links);
  return os::publish_links(tree.path, links);
}

}  // namespace

Result<void> create_link_trees(const EnvironmentPlan& plan, os::Reader& reader) {
  for (const auto& tree : plan.link_trees) TRY(create_link_tree(tree, reader));
  return {};
}

}  // namespace cudamedic::store
