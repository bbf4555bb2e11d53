#include "store/links.hpp"

#include "catalog/library_names.hpp"
#include "formats/elf.hpp"
#include "os/files.hpp"
#include "os/identity.hpp"
#include "records/json_values.hpp"
#include "util/path.hpp"

namespace cudamedic::store {
namespace {

// Adds the unversioned names, which debs leave to update-alternatives and wheels lack.
void add_plain_names(const std::string& folder, Links& links) {
  for (const auto& name : os::names_in(folder + "/include")) {
    if (matches(name, "cudnn*_v[0-9].h"))
      links.emplace("include/" + name.substr(0, name.size() - 5) + ".h", name);
  }
  for (const auto& name : os::names_in(folder + "/lib")) {
    if (!matches(name, "lib*.so.[0-9]*")) continue;
    links.emplace("lib/" + std::string(before(name, ".so.")) + ".so", name);
  }
}

// The profilers' archives have no bin/ of their own.
void add_profiler_links(const std::string& folder, Links& links) {
  auto reader = os::live_reader();
  for (const std::string name : {"ncu", "ncu-ui", "nsys", "nsys-ui"}) {
    for (const std::string within :
         {"", "target-linux*/", "host-linux*/", "nsight*/*/", "nsight*/*/bin/"}) {
      for (const auto& path : reader.glob(folder, within + name))
        links.emplace("bin/" + name, ".." + path.substr(folder.size()));
    }
  }
}

// NVIDIA's pages offer each file for several platforms, under much the same name.
Result<void> check_given_libraries(const Part& part, const std::string& folder) {
  auto reader = os::live_reader();
  const auto libraries = reader.glob(folder, "lib/lib*.so.*");
  const auto identity =
      formats::read_elf_identity(libraries.empty() ? "" : reader.text(libraries[0], 64));
  const std::string wanted = part.architecture == "x86_64" ? "x86_64" : "aarch64";
  if (!libraries.empty() && (!identity || formats::architecture_name(identity->machine) == wanted))
    return {};
  return fail({.message = "it holds no libraries for Linux on " + wanted,
               .path = part.archives.at(0).path});
}

// Replaces the placeholder prefix in gcc's specs file, as conda would when installing.
Result<void> relocate_compiler(const std::string& folder, const std::string& home) {
  auto reader = os::live_reader();
  // A specs file cannot quote a path. Deleting it is safe: gcc then just adds no run path to
  // programs.
  const bool is_plain = is_plain_text(home, "/.-");
  for (const auto& path : reader.glob(folder, "lib/gcc/*/*/specs")) {
    auto text = reader.text(path);
    const auto parts = to_strings(words(text, " \t\n:={}"));
    const auto* old = first_where(parts, [](const std::string& word) {
      return contains(word, "_placehold") && word.ends_with("/lib");
    });
    if (old == nullptr) continue;
    TRY(is_plain
            ? os::save_file(path, replace_all(text, parent_path(old->substr(old->find('/'))), home))
            : os::remove_tree(path));
  }
  return {};
}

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

Result<void> finish_part(const Part& part, const std::string& folder, const std::string& home) {
  if (part.name == "gcc") return relocate_compiler(folder, home);
  Links links = {{"lib64", "lib"}};
  add_plain_names(folder, links);
  TRY(part.source == part_source::kFile ? check_given_libraries(part, folder)
                                        : os::make_folders(folder + "/lib"));
  if (part.name == "cuda") {
    add_toolkit_links(part.architecture, links);
    add_profiler_links(folder, links);
    const records::Json json = {{"cuda", {{"name", "CUDA SDK"}, {"version", part.version.text()}}}};
    if (!os::path_exists(folder + "/version.json"))
      TRY(os::save_file(folder + "/version.json", json.dump(3) + "\n"));
  }
  for (const auto& [name, target] : links) {
    const auto path = join_path(folder, name);
    if (os::path_exists(path)) continue;
    TRY(os::make_folders(parent_path(path)));
    TRY(os::make_link(path, target));
  }
  return {};
}

Result<void> link_stack(const Store& store, const Stack& stack, const std::vector<Part>& members) {
  Links links = {{"lib64", "lib"}};
  const auto add = [&](const std::string& name, const Part& part, const std::string& own_name) {
    links.emplace(name, relative_target(fmt::format("/stacks/{}/{}", stack.name, name),
                                        fmt::format("/parts/{}/{}", part.id, own_name)));
  };
  for (const auto& id : stack.parts) {
    const auto& part = *find_by(members, &Part::id, id);
    const auto folder = store.folder_of(part);
    if (part.name == "gcc") {
      // nvcc calls the gcc beside it before any other.
      for (const auto& name : os::names_in(folder + "/bin")) {
        if (matches_any(name, {"*-gnu-gcc", "*-gnu-g++"}))
          add("bin/" + name.substr(name.size() - 3), part, "bin/" + name);
      }
      continue;
    }
    const Strings merged = {"bin", "include", "lib"};
    for (const auto& top : os::names_in(folder)) {
      if (part.name == "cuda" && top != "targets" && !has(merged, top)) add(top, part, top);
      for (const auto& name : has(merged, top) ? os::names_in(join_path(folder, top)) : Strings())
        add(join_path(top, name), part, join_path(top, name));
    }
    if (part.name == "cuda") add_toolkit_links(part.architecture, links);
  }
  return os::publish_links(store.folder_of(stack), links);
}

void add_toolkit_links(const std::string& architecture, Links& links) {
  for (const std::string name : {"bin", "include", "lib", "nvvm"})
    links.emplace(fmt::format("targets/{}-linux/{}", architecture, name), "../../" + name);
}

Result<void> create_link_trees(const EnvironmentPlan& plan, os::Reader& reader) {
  for (const auto& tree : plan.link_trees) TRY(create_link_tree(tree, reader));
  return {};
}

}  // namespace cudamedic::store
