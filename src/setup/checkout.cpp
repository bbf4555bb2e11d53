#include "setup/checkout.hpp"

#include "os/command.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

// Empty when git fails or is not there. These commands start no program that a repository names.
std::string git_output(const std::string& folder, const Strings& arguments,
                       os::Environment environment) {
  Strings command = {"git", "-c", "core.fsmonitor=false", "-C", folder};
  append(command, arguments);
  environment.assign("GIT_NO_LAZY_FETCH", "1");
  environment.assign("GIT_OPTIONAL_LOCKS", "0");
  const auto end = os::run_captured(command, environment);
  return end && end->status == 0 ? end->output : "";
}

Strings listed_files(const std::string& folder, const Strings& arguments,
                     const os::Environment& environment) {
  const auto text = git_output(folder, arguments, environment);
  Strings paths;
  for (const auto name : words(text, {"\0", 1})) paths.push_back(join_path(folder, name));
  return paths;
}

}  // namespace

std::string project_date(const project::Dependencies& project, const os::Environment& environment) {
  // A release often follows the commit that needs it by some days.
  constexpr int kDaysAfter = 7;
  auto files = project.main_files;
  std::erase_if(files, [](const std::string& path) {
    return path.starts_with("../") || project::is_readme(path);
  });
  Strings arguments = {"rev-list", "--max-count=1", "--timestamp", "HEAD", "--", "*.py"};
  append(arguments, files);
  const auto commit = git_output(project.root.folder, arguments, environment);
  auto seconds = to_integer(before(commit, " ")).value_or(0);
  auto reader = os::live_reader();
  append(files, project.code.files);
  for (const auto& path : commit.empty() ? files : Strings()) {
    const auto found =
        path.ends_with(".so") ? std::nullopt : reader.find(join_path(project.root.folder, path));
    if (found) seconds = std::max(seconds, found->status.written);
  }
  // Some archives give every file the year 1970 or 1980.
  const auto date = days_after(date_of(seconds), kDaysAfter);
  return date < "2015" ? date_of(std::time(nullptr)) : date;
}

std::string requirements_hash(const project::Dependencies& project) {
  std::string text;
  for (const auto* pins : {&project.all.pins, &project.all.locked, &project.all.overrides}) {
    for (const auto& pin : *pins)
      text += pin.text() + pin.label + pin.cuda.text() + pin.index + "\n";
  }
  for (const auto& package : project.packages) text += package.folder + "\n";
  text += join(project.all.indexes, "\n") + join(project.all.find_links, "\n") +
          project.all.torch_cuda.text();
  return os::sha256_of(replace_all(text, project.root.folder, ".")).substr(0, 32);
}

std::string files_stamp(const std::string& folder, const Strings& patterns) {
  auto reader = os::live_reader();
  std::string text;
  for (const auto& path : project::list_code(reader, folder)) {
    if (!matches_any(path, patterns)) continue;
    // A clock counts in seconds, so a small file is told by its content.
    constexpr std::size_t kMostRead = 1U << 18U;
    const auto found = reader.find(join_path(folder, path));
    const bool is_large = found && std::cmp_greater(found->status.size, kMostRead);
    text += fmt::format("{} {}\n", path,
                        is_large ? static_cast<std::uint64_t>(found->status.written)
                                 : stable_hash(reader.optional_text(join_path(folder, path))));
  }
  return os::sha256_of(text);
}

Strings tracked_files(const std::string& folder, const os::Environment& environment) {
  return listed_files(folder, {"ls-files", "-z"}, environment);
}

Result<void> keeping_tracked_files(const std::string& folder, const std::string& keep,
                                   Strings& restored, const os::Environment& environment,
                                   const std::function<Result<void>()>& work) {
  const Strings changed = {"ls-files", "-z", "--modified"};
  // The user's own edits are in no commit. An empty value is a file that the user has deleted.
  std::map<std::string, std::optional<std::string>> edited;
  for (const auto& path : listed_files(folder, changed, environment)) {
    const auto bytes = os::live_reader().bytes(path);
    edited[path] = bytes ? std::optional(*bytes) : std::nullopt;
  }
  auto result = work();
  auto touched = listed_files(folder, changed, environment);
  for (const auto& [path, bytes] : edited) add_once(touched, path);
  for (const auto& path : touched) {
    const auto own = edited.find(path);
    if (own != edited.end() &&
        (!own->second || os::live_reader().bytes(path).value_or("") == *own->second))
      continue;
    restored.push_back(path.substr(folder.size() + 1));
    if (os::path_exists(path)) TRY(os::copy_file_to(path, join_path(keep, restored.back())));
    if (own != edited.end()) TRY(os::save_file(path, *own->second));
    if (own == edited.end())
      git_output(folder, {"checkout-index", "--force", "--", path}, environment);
  }
  return result;
}

}  // namespace cudamedic::setup
