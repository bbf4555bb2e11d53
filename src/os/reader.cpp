#include "os/reader.hpp"

#include <array>
#include <climits>
#include <cstring>

#include "util/decoding.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::os {
namespace {

// Linux follows at most this many links in one path.
constexpr std::size_t kMostLinks = 40;

// Up to `limit` bytes from the start. Works on /proc, whose files report a size of zero.
std::string read_start(const File& file, std::size_t limit) {
  std::string text;
  std::array<char, 1U << 16U> buffer;  // NOLINT(*-member-init): filled before it is read.
  while (text.size() < limit) {
    const auto wanted = std::min(buffer.size(), limit - text.size());
    const auto count = file.read(text.size(), {buffer.data(), wanted});
    if (count == 0) break;
    // Growing by doubling would copy a long file, and fault in each copy.
    if (text.size() == buffer.size()) text.reserve(std::min<std::size_t>(limit, 2U << 20U));
    text.append(buffer.data(), count);
  }
  return text;
}

}  // namespace

Reader::Reader(std::shared_ptr<const FileTree> tree, std::string working_folder)
    : tree_(std::move(tree)), working_folder_(std::move(working_folder)) {
  resolved_.emplace("/", Found{.path = "/", .status = {.kind = FileStatus::Kind::folder}});
}

std::string Reader::absolute(std::string_view path) const {
  return join_path(working_folder_, path);
}

// NOLINTBEGIN(misc-no-recursion): bounded by kMostLinks.
Result<Reader::Found> Reader::walk(const std::string& path, Strings& open_links) {
  // Start from the longest leading part that is already known.
  std::size_t end = path.size();
  auto known = resolved_.find(path);
  while (known == resolved_.end()) {
    end = path.rfind('/', end - 1);
    known = resolved_.find(end == 0 ? "/" : path.substr(0, end));
  }
  auto found = known->second;
  while (found && end < path.size()) {
    const auto start = end + 1;
    end = std::min(path.find('/', start), path.size());
    found = enter(*found, std::string_view(path).substr(start, end - start), open_links);
    if (found || found.error().kind != Error::Kind::loop)
      resolved_.emplace(path.substr(0, end), found);
  }
  return found;
}

Result<Reader::Found> Reader::enter(const Found& folder, std::string_view name,
                                    Strings& open_links) {
  if (folder.status.kind != FileStatus::Kind::folder)
    return fail({.kind = Error::Kind::absent, .message = "not a folder", .path = folder.path});
  if (name.empty() || name == ".") return folder;
  // The parent of the root is the root, which is what keeps `..` inside the tree.
  if (name == "..") return walk(parent_path(folder.path), open_links);

  const auto path = join_path(folder.path, name);
  auto status = tree_->status(path);
  if (!status) {
    if (status.error().kind == Error::Kind::denied) status.error().path = folder.path;
    return fail(status.error());
  }
  if (status->kind != FileStatus::Kind::link) return Found{.path = path, .status = *status};

  const auto cycle = std::ranges::find(open_links, path);
  if (cycle != open_links.end() || open_links.size() >= kMostLinks) {
    // Report the same link wherever the loop was entered.
    const auto start = cycle == open_links.end() ? open_links.begin() : cycle;
    return fail({.kind = Error::Kind::loop,
                 .message = "a loop of symbolic links",
                 .path = *std::min_element(start, open_links.end())});
  }
  const auto target = TRY(tree_->link_target(path));
  open_links.push_back(path);
  auto found = walk(join_path(folder.path, target), open_links);
  open_links.pop_back();
  return found;
}
// NOLINTEND(misc-no-recursion)

Result<Reader::Found> Reader::resolve(std::string_view path) {
  if (path.empty() || path.size() >= PATH_MAX || path.find('\0') != std::string_view::npos)
    return fail({.kind = Error::Kind::absent, .message = "not a valid path"});
  Strings open_links;
  return walk(absolute(path), open_links);
}

Result<FileStatus> Reader::status(const std::string& path) {
  const auto slash = path.rfind('/');
  const auto folder = TRY(resolve(std::string_view(path).substr(0, slash)));
  auto own = tree_->status(folder.path + path.substr(slash));
  if (!own || own->kind != FileStatus::Kind::link) return own;
  return TRY(resolve(path)).status;
}

Result<std::unique_ptr<File>> Reader::open(std::string_view path) {
  const auto found = TRY(resolve(path));
  if (found.status.kind != FileStatus::Kind::file)
    return fail({.message = "not a regular file", .path = found.path});
  return tree_->open(found.path);
}

Result<std::string> Reader::bytes(std::string_view path, std::size_t limit) {
  const auto found = resolve(path);
  if (found && found->status.size > limit)
    return fail("it is larger than " + size_text(static_cast<std::int64_t>(limit)));
  return open(path).map([&](const auto& file) { return read_start(*file, limit); });
}

Result<std::string> Reader::whole_text(std::string_view path, std::size_t limit) {
  return bytes(path, limit).map(decode_text);
}

Result<std::string> Reader::try_text(std::string_view path, std::size_t limit) {
  return open(path).map([&](const auto& file) { return decode_text(read_start(*file, limit)); });
}

std::optional<Reader::Found> Reader::find(std::string_view path) {
  auto found = resolve(path);
  if (found) return std::move(*found);
  note_problem(found.error());
  return std::nullopt;
}

bool Reader::exists(std::string_view path) { return find(path).has_value(); }

bool Reader::is_file(std::string_view path) {
  const auto found = find(path);
  return found && found->status.kind == FileStatus::Kind::file;
}

bool Reader::is_folder(std::string_view path) {
  const auto found = find(path);
  return found && found->status.kind == FileStatus::Kind::folder;
}

bool Reader::is_program(std::string_view path) {
  const auto found = find(path);
  return found && found->status.kind == FileStatus::Kind::file && (found->status.mode & 0111U) != 0;
}

std::string Reader::real_path(std::string_view path) {
  const auto found = find(path);
  return found ? found->path : "";
}

std::string Reader::future_real_path(const std::string& path) {
  auto there = path;
  while (there.size() > 1 && !resolve(there)) there = parent_path(there);
  return normal_path(real_path(there) + "/" + path.substr(there.size()));
}

std::string Reader::link_target(std::string_view path) {
  const auto name = file_name(path);
  const auto folder = real_path(parent_path(absolute(path)));
  if (folder.empty() || name == "..") return "";
  return tree_->link_target(join_path(folder, name)).value_or("");
}

std::string Reader::tidy(std::string_view path) {
  const auto given = absolute(path);
  auto normal = normal_path(given);
  if (!contains(given, "/..")) return normal;
  const auto folder = resolve(parent_path(given));
  if (!folder) return normal;
  const auto normal_folder = resolve(parent_path(normal));
  if (normal_folder && normal_folder->path == folder->path) return normal;
  return normal_path(join_path(folder->path, file_name(given)));
}

std::string Reader::text(std::string_view path, std::size_t limit) {
  auto contents = try_text(path, limit);
  if (contents) return std::move(*contents);
  // Linking a file to /dev/null is the usual way to switch it off.
  if (contents.error().path != "/dev/null") note_problem(contents.error());
  return "";
}

std::string Reader::optional_text(std::string_view path, std::size_t limit) {
  return try_text(path, limit).value_or("");
}

const Strings& Reader::list(std::string_view folder) {
  const auto real = is_folder(folder) ? real_path(folder) : "";
  const auto [listing, is_new] = listings_.try_emplace(real);
  if (is_new && !real.empty()) {
    auto names = tree_->list(real);
    if (!names) note_problem(names.error());
    listing->second = std::move(names).value_or(Strings());
  }
  return listing->second;
}

Strings Reader::glob(std::string_view folder, std::string_view pattern) {
  Strings paths = {std::string(folder)};
  for (const auto part : words(pattern, "/")) {
    const auto literal = part.substr(0, part.find_first_of("*?["));
    Strings next;
    for (const auto& path : paths) {
      if (literal == part) {
        if (exists(join_path(path, part))) next.push_back(join_path(path, part));
        continue;
      }
      const auto& names = list(path);
      for (auto name = std::ranges::lower_bound(names, literal);
           name != names.end() && name->starts_with(literal); ++name) {
        if (matches(*name, part)) next.push_back(join_path(path, *name));
      }
    }
    paths = std::move(next);
  }
  return paths;
}

Strings Reader::glob_all(const Strings& folders, const Strings& patterns) {
  Strings paths;
  for (const auto& folder : folders) {
    for (const auto& pattern : patterns) append(paths, glob(folder, pattern));
  }
  return paths;
}

void Reader::note_problem(const Error& error) {
  if (error.kind != Error::Kind::absent) problems_.try_emplace(error.path, error.message);
}

std::string find_in_file(const File& file, std::uint64_t offset, std::uint64_t size,
                         std::string_view marker, std::size_t length) {
  constexpr std::size_t kStep = 1U << 16U;
  std::string buffer(kStep + length, '\0');
  for (std::uint64_t at = 0; at < size; at += kStep) {
    const std::string_view piece(buffer.data(), file.read(offset + at, buffer));
    if (piece.empty()) break;
    const auto* found =
        static_cast<const char*>(memmem(buffer.data(), piece.size(), marker.data(), marker.size()));
    if (found == nullptr) continue;
    const auto start = static_cast<std::size_t>(found - buffer.data());
    if (start < kStep) return std::string(piece.substr(start, length));
  }
  return "";
}

}  // namespace cudamedic::os
