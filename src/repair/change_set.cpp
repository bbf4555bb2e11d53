#include "repair/change_set.hpp"

#include <ranges>

#include "diagnose/remedies.hpp"
#include "os/identity.hpp"
#include "util/path.hpp"

namespace cudamedic::repair {
namespace {

constexpr auto kOutline = os::Writer::Content::size_and_date;
constexpr const char* kOwnLoaderFile = "/etc/ld.so.conf.d/cudamedic.conf";

}  // namespace

// Resolves the parent folder only, since the last component may be the link to change.
std::string ChangeSet::place_of(const std::string& path) {
  return normal_path(reader_->future_real_path(parent_path(path)) + "/" + file_name(path));
}

Result<FileNode> ChangeSet::planned(const std::string& path, os::Writer::Content content) const {
  for (const auto& change : std::views::reverse(changes_)) {
    if (change.new_path == path) return change.after;
    if (change.path == path) return change.kind == Change::Kind::move ? FileNode() : change.after;
  }
  return writer_->inspect(path, content);
}

std::optional<std::string> ChangeSet::planned_text(const std::string& path) const {
  const auto* change = first_where(changes_, [&](const Change& item) {
    return item.path == path && item.kind == Change::Kind::put &&
           item.after.kind == FileNode::Kind::file;
  });
  return change == nullptr ? std::nullopt : std::optional(change->after.content);
}

Result<void> ChangeSet::refuse_if_owned(const std::string& path) {
  const bool is_stored = contains(path, "/parts/") &&
                         reader_->exists(std::string(before(path, "/parts/")) + kStoreLock);
  const auto owner = is_stored ? "cudamedic's store" : owners_->package_of(path);
  if (owner.empty()) return {};
  return fail(
      {.message = "it belongs to " + owner + ", and only that package's manager may change it",
       .path = path});
}

Result<void> ChangeSet::put(const std::string& path, FileNode::Kind kind,
                            const std::string& content) {
  const auto before = TRY(planned(path, os::Writer::Content::bytes));
  const auto folder = TRY(planned(parent_path(path), kOutline));
  auto after = before;
  if (before.kind == FileNode::Kind::absent) {
    constexpr unsigned kKeepsGroup = 02000;
    after = {.kind = kind, .mode = kind == FileNode::Kind::file ? 0644U : 0755U};
    if (kind == FileNode::Kind::link) after.mode = 0777;
    std::tie(after.user, after.group) = os::own_ids();
    // A file that root creates in a user's folder is given to that user.
    if (after.user == 0 || (folder.mode & kKeepsGroup) != 0) after.group = folder.group;
    if (after.user == 0) after.user = folder.user;
  }
  if (after.kind != kind)
    return fail({.message = "a different type of file already exists there", .path = path});
  after.content = content;
  if (after == before) return {};
  if (before.kind != FileNode::Kind::absent) TRY(refuse_if_owned(path));
  // Several edits of one file are one change.
  auto* earlier = first_where(changes_, [&](const Change& change) {
    return change.path == path && change.kind == Change::Kind::put;
  });
  if (earlier != nullptr) earlier->after = after;
  if (earlier == nullptr) changes_.push_back({.path = path, .before = before, .after = after});
  std::erase_if(changes_, [](const Change& change) {
    return change.kind == Change::Kind::put && change.before == change.after;
  });
  return {};
}

Result<void> ChangeSet::make_folder(const std::string& folder) {
  std::string path;
  for (const auto name : words(folder, "/"))
    TRY(put(path.append("/").append(name), FileNode::Kind::folder, ""));
  return {};
}

Result<void> ChangeSet::move(const std::string& path, const std::string& wanted) {
  const auto node = TRY(planned(path, kOutline));
  if (node.kind == FileNode::Kind::absent) return {};
  auto new_path = wanted;
  for (int count = 2;
       planned(new_path, kOutline).value_or(FileNode()).kind != FileNode::Kind::absent; ++count)
    new_path = fmt::format("{}.{}", wanted, count);
  TRY(refuse_if_owned(path));
  TRY(make_folder(parent_path(new_path)));
  changes_.push_back({Change::Kind::move, path, new_path, node, node});
  return {};
}

Result<void> ChangeSet::set_aside(const std::string& path) {
  return move(path,
              fmt::format("{}/{}/{}", parent_path(path), diagnose::kAsideFolder, file_name(path)));
}

Result<void> ChangeSet::make_readable(const std::string& path) {
  const auto before = TRY(planned(path, kOutline));
  auto after = before;
  after.mode |= 0444U;
  if (before.kind != FileNode::Kind::file || after == before) return {};
  TRY(refuse_if_owned(path));
  changes_.push_back({Change::Kind::mode, path, "", before, after});
  return {};
}

Result<void> ChangeSet::edit(const std::string& path,
                             const std::function<std::string(const std::string&)>& edit,
                             OtherNames others) {
  const auto real = reader_->exists(path) ? reader_->real_path(path) : place_of(path);
  const auto node = TRY(planned(real, os::Writer::Content::bytes));
  const auto text = edit(node.content);
  if (text == node.content) return {};
  const auto found = reader_->find(real);
  if (found && ((found->status.names > 1 && others == OtherNames::refuse) ||
                (found->status.mode & 0200U) == 0))
    return fail(
        {.message = "it is read-only or has a hard link, so it is not replaced", .path = real});
  TRY(make_folder(parent_path(real)));
  return put(real, FileNode::Kind::file, text);
}

Result<void> ChangeSet::unlist(const std::string& folder) {
  auto files = reader_->glob("/etc", "ld.so.conf.d/*.conf");
  files.emplace_back("/etc/ld.so.conf");
  const auto real = reader_->real_path(folder);
  const auto comment_out = [&](const std::string& text) {
    auto all = to_strings(split(text, "\n"));
    for (auto& line : all) {
      const auto entry = trim(before(line, "#"));
      if (entry.starts_with('/') && reader_->real_path(entry) == real)
        line.insert(0, "# Taken out by cudamedic: ");
    }
    return join(all, "\n");
  };
  for (const auto& file : files) TRY(edit(file, comment_out));
  return {};
}

Result<void> ChangeSet::list(const std::string& folder) {
  const bool has_includes = contains(reader_->text("/etc/ld.so.conf"), "ld.so.conf.d");
  return edit(has_includes ? kOwnLoaderFile : "/etc/ld.so.conf", [&](const std::string& text) {
    if (has(lines(text), folder)) return text;
    return text + (text.empty() || text.ends_with('\n') ? "" : "\n") + folder + "\n";
  });
}

Result<void> ChangeSet::add(const Action& action) {
  const auto& given = action.arguments;
  switch (action.kind) {
    case Action::Kind::link: {
      const auto path = place_of(given.at(0));
      if (TRY(planned(path, kOutline)).kind == FileNode::Kind::file) TRY(set_aside(path));
      return put(path, FileNode::Kind::link, given.at(1));
    }
    case Action::Kind::move:
      return move(place_of(given.at(0)), place_of(given.at(1)));
    case Action::Kind::set_aside:
      for (const auto& name : reader_->list(given.at(0))) {
        if (matches_any(name, {given.begin() + 1, given.end()}))
          TRY(set_aside(place_of(join_path(given[0], name))));
      }
      return {};
    case Action::Kind::readable:
      for (const auto& path : given) TRY(make_readable(reader_->real_path(path)));
      return {};
    case Action::Kind::list:
      return list(given.at(0));
    case Action::Kind::unlist:
      return unlist(given.at(0));
    case Action::Kind::refresh:
      refreshes_cache_ = reader_->exists("/etc/ld.so.cache") || reader_->exists("/etc/ld.so.conf");
      return {};
    default:
      return fail("not a change to files");
  }
}

bool ChangeSet::is_permitted() const {
  const auto user = os::own_ids().first;
  const auto may_write_in = [&](const std::string& folder) {
    return writer_->may_write_in(folder) || any(changes_, [&](const Change& change) {
             return change.path == folder && change.kind == Change::Kind::put;
           });
  };
  const auto is_refused = [&](const Change& change) {
    const bool is_own = user == 0 || change.after.user == user;
    if (change.kind == Change::Kind::mode) return !is_own;
    return !may_write_in(parent_path(change.path)) ||
           (change.kind == Change::Kind::put ? !is_own
                                             : !may_write_in(parent_path(change.new_path)));
  };
  return !any(changes_, is_refused) &&
         (!refreshes_cache_ || writer_->may_write_in(reader_->real_path("/etc")));
}

}  // namespace cudamedic::repair
