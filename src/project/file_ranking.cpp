#include "project/file_ranking.hpp"

#include "formats/install_commands.hpp"
#include "util/path.hpp"

namespace cudamedic::project {
namespace {

bool is_for_something_else(const std::string& path) {
  const auto name = lower_case(file_name(path));
  const auto parts = words(name, "-_.");
  return any(parts, [](std::string_view part) {
    return matches_any(
        part, {"dev", "devel*", "test*", "doc", "docs", "lint", "ci", "cpu", "mac*", "osx", "win*",
               "rocm", "amd", "xpu", "npu", "mps", "opt*", "extra*", "constraints"});
  });
}

// The files that match, pattern by pattern, and the plainest name first.
Strings files_matching(os::Reader& reader, const std::string& folder, const Strings& patterns) {
  Strings found;
  for (const auto& pattern : patterns) {
    auto paths = reader.glob(folder, pattern);
    std::ranges::stable_sort(paths, {}, &std::string::size);
    for (const auto& path : paths) {
      if (reader.is_file(path) && !is_for_something_else(path)) add_once(found, path);
    }
  }
  return found;
}

Strings conda_files(os::Reader& reader, const std::string& folder) {
  auto found = files_matching(reader, folder,
                              {"environment.y*ml", "*[Ee]nv*.y*ml", "*conda*.y*ml", "req*.y*ml"});
  std::erase_if(found, [&](const std::string& path) {
    return !matches(file_name(path), "environment.y*ml") &&
           !contains("\n" + reader.optional_text(path), "\ndependencies:");
  });
  // Notes and data have such names too, but hold no versions.
  for (const auto& path : files_matching(reader, folder,
                                         {"*spec*list*.txt", "spec-file.txt", "*explicit*.txt",
                                          "conda*.txt", "conda-linux-*.lock"})) {
    if (any(formats::read_requirements_text(reader.optional_text(path)).pins,
            [](const auto& pin) { return pin.problem.empty() && !pin.specifiers.empty(); }))
      found.push_back(path);
  }
  return found;
}

using CommandBlocks = std::vector<formats::CommandBlock>;

// The files of the first commands in a README that install from any.
void follow_readme(RankedFiles& ranked, const CommandBlocks& blocks, os::Reader& reader,
                   const std::string& folder) {
  for (const auto& block : blocks) {
    for (const auto& included : block.file.included) {
      auto path = trim(included.path, "./");
      while (!path.empty() && !reader.is_file(join_path(folder, path))) path = after(path, "/");
      if (path == "pyproject.toml") {
        ranked.package_leads = true;
      } else if (!path.empty() && !is_for_something_else(std::string(path)) &&
                 !included.holds_constraints) {
        add_once(ranked.main, join_path(folder, path));
      }
    }
    for (const auto& pin : block.file.pins) {
      if (!pin.location.empty() && ranked.extras.empty()) ranked.extras = pin.extras;
    }
    if (!ranked.main.empty() || ranked.package_leads) return;
  }
}

bool installs_root(const CommandBlocks& blocks, os::Reader& reader, const std::string& folder) {
  const auto is_root = [&](const formats::FileRequirement& pin) {
    // After `cd`, the path starts with the clone's own name, whatever that is here.
    const auto place = trim(pin.location, "./");
    return !pin.location.empty() && !contains(place, "/") &&
           (place.empty() || !reader.exists(join_path(folder, place)));
  };
  return any(blocks, [&](const auto& block) { return any(block.file.pins, is_root); });
}

}  // namespace

RankedFiles rank_files(FileReader& files, const SourcePackage& root) {
  auto& reader = files.reader();
  const auto& folder = root.folder;
  const auto matching = [&](const Strings& patterns) {
    return files_matching(reader, folder, patterns);
  };
  RankedFiles ranked{.locks = matching({"uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml"}),
                     .readmes = matching({"[Rr][Ee][Aa][Dd][Mm][Ee].md", "README.rst", "README",
                                          "[Ii][Nn][Ss][Tt][Aa][Ll][Ll]*.md",
                                          "doc*/[Ii][Nn][Ss][Tt][Aa][Ll][Ll]*.md"})};
  ranked.unread =
      reader.glob_all({folder}, {"*requirements*.txt", "requirements/*.txt", "environment*.y*ml"});
  std::string readmes;
  CommandBlocks blocks;
  for (const auto& path : ranked.readmes) {
    const auto text = reader.optional_text(path);
    readmes += text + "\n";
    append(blocks, formats::read_readme(text));
  }
  std::erase_if(blocks, [](const auto& block) { return !block.is_for_installing; });
  follow_readme(ranked, blocks, reader, folder);
  const auto lists =
      matching({"requirements.txt", "requirement.txt", "requirements/base.txt",
                "requirements/requirements.txt", "requirements/runtime.txt", "requirements*.txt",
                "*requirements.txt", "requirements.in", "requirements/*.txt"});
  auto usual = matching({"pixi.toml"});
  const auto condas = conda_files(reader, folder);
  append(usual, condas);
  append(usual, lists);
  append(usual, matching({"Pipfile"}));
  const bool package_has_pins =
      any(root.file.pins, [](const auto& pin) { return pin.name != "python"; });
  // The READMEs install the package itself, and say nothing of the conda file.
  const bool is_conda_aside =
      !condas.empty() && usual[0] == condas[0] && !contains(readmes, file_name(condas[0])) &&
      !contains(readmes, "conda env") && installs_root(blocks, reader, folder);
  if (ranked.main.empty() && package_has_pins &&
      (!ranked.locks.empty() || root.uses_pixi || is_conda_aside))
    ranked.package_leads = true;
  if (!usual.empty() && !ranked.package_leads &&
      !any(ranked.main, [&](const std::string& path) { return has(usual, path); }))
    ranked.main.push_back(usual[0]);
  // A list for GPUs adds to the general one.
  for (const auto& path : lists) {
    if (any(ranked.main, [&](const auto& other) { return has(lists, other); }) &&
        matches_any(file_name(path), {"requirements?gpu.txt", "requirements?cuda.txt"}) &&
        !has(ranked.main, path))
      ranked.main.insert(ranked.main.begin(), path);
  }
  if (has(ranked.main, join_path(folder, "pixi.toml")) || root.uses_pixi)
    ranked.locks = matching({"pixi.lock"});
  ranked.locks.resize(std::min<std::size_t>(ranked.locks.size(), 1));
  ranked.others = matching({".python-version"});
  append(ranked.others, usual);
  append(ranked.others, matching({"Dockerfile", "*Dockerfile*", "Containerfile",
                                  "docker/Dockerfile", "install*.sh", "setup*.sh"}));
  append(ranked.others, ranked.readmes);
  std::erase_if(ranked.others, [&](const std::string& path) { return has(ranked.main, path); });
  return ranked;
}

bool has_dependency_files(os::Reader& reader, const std::string& folder) {
  FileReader files(reader, folder, "");
  const auto ranked = rank_files(files, {.folder = folder});
  return !ranked.main.empty() || !ranked.locks.empty() ||
         !reader.glob_all({folder}, {"pyproject.toml", "setup.py", "setup.cfg"}).empty();
}

}  // namespace cudamedic::project
