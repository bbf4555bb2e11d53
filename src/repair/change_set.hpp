#pragma once

#include "model/repair.hpp"
#include "os/writer.hpp"
#include "probe/file_owners.hpp"

namespace cudamedic::repair {

// Turns actions on files into the journal's changes. It only reads.
class ChangeSet {
 public:
  ChangeSet(os::Reader& reader, const os::Writer& writer)
      : reader_(&reader), writer_(&writer), owners_(std::make_shared<probe::FileOwners>(reader)) {}

  // Fails on a file that a package manager owns, or that cannot take the change.
  Result<void> add(const Action& action);
  // What to do with a hard-linked file. conda and uv hard-link installed files to their caches.
  enum class OtherNames : std::uint8_t { refuse, keep_old_text };
  // Plans to replace a text file's content with the result of `edit`. Follows symbolic links.
  Result<void> edit(const std::string& path,
                    const std::function<std::string(const std::string&)>& edit,
                    OtherNames others = OtherNames::refuse);

  // The planned content of the file at that real path; none when no change writes it.
  [[nodiscard]] std::optional<std::string> planned_text(const std::string& path) const;
  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  [[nodiscard]] bool refreshes_cache() const { return refreshes_cache_; }
  [[nodiscard]] bool is_permitted() const;
  [[nodiscard]] os::Reader& reader() const { return *reader_; }

 private:
  std::string place_of(const std::string& path);
  // The state of the path after the changes planned so far.
  [[nodiscard]] Result<FileNode> planned(const std::string& path,
                                         os::Writer::Content content) const;
  Result<void> refuse_if_owned(const std::string& path);
  Result<void> put(const std::string& path, FileNode::Kind kind, const std::string& content);
  Result<void> make_folder(const std::string& folder);
  Result<void> move(const std::string& path, const std::string& wanted);
  Result<void> set_aside(const std::string& path);
  Result<void> list(const std::string& folder);
  Result<void> make_readable(const std::string& path);
  Result<void> unlist(const std::string& folder);

  os::Reader* reader_;
  const os::Writer* writer_;
  std::shared_ptr<probe::FileOwners> owners_;  // Shared with the trial copies of this set.
  std::vector<Change> changes_;
  bool refreshes_cache_ = false;
};

}  // namespace cudamedic::repair
