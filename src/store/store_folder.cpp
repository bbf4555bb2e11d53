#include "store/store_folder.hpp"

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/identity.hpp"
#include "os/writer.hpp"
#include "records/stored_files.hpp"
#include "util/path.hpp"

namespace cudamedic::store {
namespace {

std::string record_stem(const std::string& path) {
  const auto name = file_name(path);
  return name.substr(0, name.size() - 5);
}

// Every file of the store that the journal changes, with its contents.
std::map<std::string, FileNode> store_nodes(const Store& store) {
  const auto [user, group] = os::own_ids();
  std::map<std::string, FileNode> nodes;
  for (const auto& part : store.parts)
    nodes[store.folder_of(part) + ".json"] = {FileNode::Kind::file, 0644, user, group,
                                              records::write_part(part)};
  for (const auto& stack : store.stacks)
    nodes[store.folder_of(stack) + ".json"] = {FileNode::Kind::file, 0644, user, group,
                                               records::write_stack(stack)};
  if (!store.default_stack.empty())
    nodes[store.default_link()] = {FileNode::Kind::link, 0777, user, group,
                                   "stacks/" + store.default_stack};
  return nodes;
}

Result<void> add_record(Store& store, const std::string& path, std::string_view text) {
  if (parent_path(path).ends_with("/parts")) {
    store.parts.push_back(TRY(records::read_part(text)));
    store.parts.back().id = record_stem(path);
  } else {
    store.stacks.push_back(TRY(records::read_stack(text)));
    store.stacks.back().name = record_stem(path);
  }
  return {};
}

}  // namespace

Store read_store(const std::string& path, std::vector<Unchecked>& problems) {
  auto reader = os::live_reader(os::current_folder());
  Store store{.path = reader.future_real_path(reader.absolute(path))};
  if (!os::path_exists(store.path + kStoreLock)) return store;
  for (const auto* pattern : {"parts/*.json", "stacks/*.json"}) {
    for (const auto& record : reader.glob(store.path, pattern)) {
      if (!reader.is_folder(record.substr(0, record.size() - 5))) continue;
      const auto added = reader.whole_text(record).and_then(
          [&](const std::string& text) { return add_record(store, record, text); });
      if (!added) problems.push_back({record, added.error().message});
    }
  }
  std::erase_if(store.stacks, [&](const Stack& stack) {
    return store.parts_of(stack).size() != stack.parts.size();
  });
  std::ranges::stable_sort(store.parts, sorts_before, &Part::version);
  std::ranges::stable_sort(store.stacks, sorts_before, &Stack::cuda);
  const auto chosen = file_name(reader.link_target(store.default_link()));
  if (store.stack(chosen) != nullptr) store.default_stack = chosen;
  return store;
}

Store read_store(const std::string& path) {
  std::vector<Unchecked> ignored;
  return read_store(path, ignored);
}

Result<os::Descriptor> open_store(const std::string& path, bool is_shared) {
  auto names = os::names_in(path);
  std::erase(names, "lost+found");
  if (!names.empty() && !os::path_exists(path + kStoreLock))
    return fail(
        {.message = "this folder is not empty, and is not a store; name a new or empty folder",
         .path = path});
  TRY(os::make_folders(path));
  auto lock = TRY(os::Writer("").lock(path + kStoreLock));
  TRY(os::make_folders(path + "/parts"));
  TRY(os::make_folders(path + "/stacks"));
  for (const std::string name : {"bin", "include", "lib", "lib64", "nvvm", "targets"}) {
    if (is_shared && !os::path_exists(join_path(path, name)))
      TRY(os::make_link(join_path(path, name), "current/" + name));
  }
  return lock;
}

Result<std::vector<Change>> store_changes(const Store& old, const Store& next) {
  const auto before = store_nodes(old);
  auto after = store_nodes(next);
  for (const auto& [path, node] : before) after.emplace(path, FileNode());
  std::vector<Change> changes;
  for (const auto& [path, node] : after) {
    if (before.contains(path) && before.at(path) == node) continue;
    const auto standing = TRY(os::Writer("").inspect(path, os::Writer::Content::bytes));
    changes.push_back({.path = path, .before = standing, .after = node});
  }
  // In this order, the default link points to a complete stack wherever the run is interrupted.
  std::ranges::stable_sort(changes, {}, [&](const Change& change) {
    const int depth = parent_path(change.path).ends_with("/parts") ? 2 : 1;
    if (change.path == next.default_link()) return 0;
    return change.after.kind == FileNode::Kind::absent ? depth : -depth;
  });
  return changes;
}

Strings store_leftovers(const std::string& path) {
  Strings leftovers;
  for (const auto& folder : {path + "/parts", path + "/stacks"}) {
    for (const auto& name : os::path_exists(path + kStoreLock) ? os::names_in(folder) : Strings()) {
      auto item = join_path(folder, name);
      if (!name.ends_with(".json") && !os::path_exists(item + ".json"))
        leftovers.push_back(std::move(item));
    }
  }
  return leftovers;
}

Result<void> sweep_store(const std::string& path) {
  for (const auto& item : store_leftovers(path)) {
    // Rename it first, so that a half-deleted folder never has a part's name.
    const auto doomed = item.ends_with(".old") ? item : item + ".old";
    if (doomed != item) {
      TRY(os::remove_tree(doomed));
      TRY(os::rename_path(item, doomed));
    }
    TRY(os::remove_tree(doomed));
  }
  return {};
}

std::string store_changed_by(const JournalEntry& entry) {
  if (entry.changes.empty()) return "";
  const auto& path = entry.changes[0].path;
  const bool is_record = matches_any(path, {"*/parts/*.json", "*/stacks/*.json"});
  auto store = parent_path(is_record ? parent_path(path) : path);
  const bool is_store_file = is_record || path == Store{.path = store}.default_link();
  return is_store_file && os::path_exists(store + kStoreLock) ? store : "";
}

Result<Store> store_before(const JournalEntry& entry) {
  auto store = read_store(store_changed_by(entry));
  for (const auto& change : entry.changes) {
    if (change.before.kind != FileNode::Kind::file || change.after.kind != FileNode::Kind::absent)
      continue;
    const auto stem = record_stem(change.path);
    if (store.part(stem) != nullptr || store.stack(stem) != nullptr) continue;
    TRY(add_record(store, change.path, change.before.content));
  }
  return store;
}

}  // namespace cudamedic::store
