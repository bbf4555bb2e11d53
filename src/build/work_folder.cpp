#include "build/work_folder.hpp"

#include <filesystem>

#include "os/files.hpp"
#include "util/path.hpp"

namespace cudamedic::build {
namespace {

// ninja goes by the time of a file, so one that has not changed gets its old time back.
void carry_times(const porting::Sources& sources, const std::string& earlier,
                 const std::string& copy) {
  auto reader = os::live_reader();
  for (const auto& [path, file] : sources) {
    if (reader.bytes(join_path(earlier, path)) != file.text()) continue;
    std::error_code error;
    const auto time = std::filesystem::last_write_time(join_path(earlier, path), error);
    if (!error) std::filesystem::last_write_time(join_path(copy, path), time, error);
  }
}

}  // namespace

bool WorkFolder::is_current(const Stamp& stamp) const {
  auto reader = os::live_reader();
  return reader.text(path_ + "/settings") == stamp.settings &&
         reader.text(path_ + "/stamp") == stamp.source;
}

Result<bool> WorkFolder::refresh(const std::string& top, const SourceListing& listing,
                                 const porting::Sources& sources, const Stamp& stamp) const {
  if (is_current(stamp)) return save(sources).map([] { return true; });
  const auto earlier = path_ + "/earlier";
  for (const auto& stale : {path_ + "/stamp", path_ + "/failures", output(), earlier})
    TRY(os::remove_tree(stale));
  if (os::live_reader().text(path_ + "/settings") != stamp.settings) {
    TRY(os::remove_tree(objects()));
    TRY(os::remove_tree(launchers() + "/light"));
    TRY(os::save_file(path_ + "/settings", stamp.settings));
  }
  if (os::path_exists(copy())) TRY(os::rename_path(copy(), earlier));
  TRY(copy_source(top, listing, copy()));
  TRY(save(sources));
  carry_times(sources, earlier, copy());
  TRY(os::remove_tree(earlier));
  return os::save_file(path_ + "/stamp", stamp.source).map([] { return false; });
}

Result<void> WorkFolder::save(const porting::Sources& sources) const {
  auto reader = os::live_reader();
  for (const auto& [path, file] : sources) {
    // What the copy leaves out is no part of the build.
    const auto present = file.is_changed() ? reader.bytes(join_path(copy(), path)) : file.text();
    if (present && *present != file.text())
      TRY(os::save_file(join_path(copy(), path), file.text()));
  }
  return {};
}

Strings WorkFolder::failures(const Stamp& stamp) const {
  Strings outputs;
  if (!is_current(stamp)) return outputs;
  for (const auto& name : os::names_in(path_ + "/failures"))
    outputs.push_back(os::live_reader().bytes(path_ + "/failures/" + name).value_or(""));
  return outputs;
}

Result<void> WorkFolder::remember_failure(std::string_view output) const {
  const auto folder = path_ + "/failures";
  TRY(os::make_folders(folder));
  return os::save_file(fmt::format("{}/{:03}", folder, os::names_in(folder).size()), output);
}

Result<void> WorkFolder::discard(std::string_view pattern) const {
  for (const auto& folder : {copy(), objects(), output()}) {
    for (const auto& file : os::files_below(folder)) {
      if (matches(file_name(file), pattern)) TRY(os::remove_tree(file));
    }
  }
  return {};
}

void WorkFolder::distrust() const { std::ignore = os::remove_tree(path_ + "/settings"); }

}  // namespace cudamedic::build
