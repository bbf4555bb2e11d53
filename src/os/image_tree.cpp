#include "os/image_tree.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "os/archive_reader.hpp"
#include "os/descriptor.hpp"
#include "util/path.hpp"

namespace cudamedic::os {
namespace {

constexpr std::size_t kMostImageEntries = 2000000;
constexpr std::size_t kMostManifestBytes = 64U << 20U;
constexpr std::uint64_t kMostImageBytes = std::uint64_t{200} << 30U;
constexpr std::size_t kLongestImagePath = 4096;

struct ImageNode {
  FileStatus status;  // A file's `inode` is where its contents start.
  std::string target;
};

class ImageFile final : public File {
 public:
  ImageFile(std::string_view contents, int spool, std::uint64_t start)
      : contents_(contents), spool_(spool), start_(start) {}

  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    if (offset >= contents_.size()) return 0;
    const auto count =
        pread(spool_, buffer.data(), std::min(buffer.size(), contents_.size() - offset),
              static_cast<off_t>(start_ + offset));
    return count < 0 ? 0 : static_cast<std::size_t>(count);
  }
  [[nodiscard]] std::string_view bytes() const override { return contents_; }
  void keep_only_bytes() override {}

 private:
  std::string_view contents_;
  int spool_;
  std::uint64_t start_;
};

class ImageTree final : public FileTree {
 public:
  std::map<std::string, ImageNode> nodes;
  Descriptor spool;                     // The contents of all its files, one after another.
  std::shared_ptr<const char> mapping;  // Of the spool.

  [[nodiscard]] bool is_live() const override { return false; }
  [[nodiscard]] bool permits(const std::string& /*path*/, Access /*access*/) const override {
    return true;
  }
  [[nodiscard]] std::string outside_path(const std::string& path) const override {
    return "/dev/null/image" + path;
  }

  [[nodiscard]] Result<FileStatus> status(const std::string& path) const override {
    return TRY(at(path))->status;
  }

  [[nodiscard]] Result<std::string> link_target(const std::string& path) const override {
    const auto* node = TRY(at(path));
    if (node->status.kind == FileStatus::Kind::link) return node->target;
    return fail({.message = "not a link", .path = path});
  }

  [[nodiscard]] Result<Strings> list(const std::string& path) const override {
    const auto prefix = path == "/" ? path : path + "/";
    Strings names;
    for (auto node = nodes.upper_bound(prefix);
         node != nodes.end() && node->first.starts_with(prefix);) {
      const auto rest = node->first.substr(prefix.size());
      // '0' follows '/', so this skips the contents of a subfolder.
      if (contains(rest, "/")) {
        node = nodes.lower_bound(prefix + std::string(before(rest, "/")) + "0");
      } else {
        names.push_back(rest);
        ++node;
      }
    }
    return names;
  }

  [[nodiscard]] Result<std::unique_ptr<File>> open(const std::string& path) const override {
    const auto status = TRY(at(path))->status;
    return std::make_unique<ImageFile>(std::string_view(mapping.get() + status.inode, status.size),
                                       spool.get(), status.inode);
  }

 private:
  [[nodiscard]] Result<const ImageNode*> at(const std::string& path) const {
    const auto found = nodes.find(path);
    if (found == nodes.end()) return fail({Error::Kind::absent, "no such file or directory", path});
    return &found->second;
  }
};

// Calls `take` with each entry, whose path is made absolute.
Result<void> each_rooted_entry(
    Result<ArchiveReader> archive,
    const std::function<Result<void>(ArchiveReader&, ArchiveEntry&)>& take) {
  auto opened = TRY(std::move(archive));
  while (true) {
    auto entry = TRY(opened.next());
    if (!entry) return {};
    entry->path = normal_path("/" + entry->path);
    TRY(take(opened, *entry));
  }
}

class ImageLoader {
 public:
  explicit ImageLoader(std::string scratch) : scratch_(std::move(scratch)) {}

  Result<Image> load(const std::string& path, const std::string& architecture) {
    auto name = scratch_ + "/cudamedic-XXXXXX";
    tree_->spool = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (!tree_->spool) return last_error(scratch_);
    unlink(name.c_str());
    // The manifest may come last, so the archive is read twice.
    TRY(each_rooted_entry(ArchiveReader::open(path),
                          std::bind_front(&ImageLoader::note_document, this)));
    auto manifest = TRY(formats::read_image_manifest(documents_, architecture));
    for (auto& layer : manifest.layers) {
      layer = normal_path(join_path("/", layer));
      // `docker save` links a layer that occurs twice.
      if (links_.contains(layer)) layer = links_[layer];
      layers_[layer];
    }
    TRY(each_rooted_entry(ArchiveReader::open(path),
                          std::bind_front(&ImageLoader::read_layer, this)));
    for (const auto& layer : manifest.layers) {
      if (!layers_[layer]) return fail("its layer {} is missing", layer.substr(1));
      apply_layer(*layers_[layer]);
    }
    tree_->mapping = map_file(tree_->spool.get(), size_ + 1);
    if (!tree_->mapping) return last_error(scratch_);
    return Image{std::move(manifest), std::move(tree_)};
  }

 private:
  using LayerEntries = std::vector<std::pair<ArchiveEntry, std::uint64_t>>;

  Result<void> note_document(ArchiveReader& archive, const ArchiveEntry& entry) {
    if (entry.kind == ArchiveEntry::Kind::link)
      links_[entry.path] = normal_path(join_path(parent_path(entry.path), entry.target));
    if (entry.kind != ArchiveEntry::Kind::file || entry.size > (4 << 20) || entry.size <= 0)
      return {};
    const auto text = TRY(archive.text(static_cast<std::size_t>(entry.size)));
    if (trim(text).starts_with('{') || trim(text).starts_with('['))
      manifest_bytes_ += (documents_[entry.path] = text).size();
    if (manifest_bytes_ > kMostManifestBytes) return fail("it holds over 64 MiB of manifests");
    return {};
  }

  Result<void> read_layer(ArchiveReader& archive, const ArchiveEntry& outer) {
    const auto wanted = layers_.find(outer.path);
    if (wanted == layers_.end() || outer.kind != ArchiveEntry::Kind::file) return {};
    auto& entries = wanted->second.emplace();
    return each_rooted_entry(archive.open_entry(), [&](auto& layer, auto& entry) -> Result<void> {
      if (++count_ > kMostImageEntries) return fail("it holds over two million files");
      if (entry.path.size() + entry.target.size() > kLongestImagePath) return {};
      // Files are read in place, so each starts at a 16-byte boundary.
      const auto start = (size_ + 16) / 16 * 16;
      size_ = start;
      // The survey only asks whether these exist, so their contents are dropped.
      const bool is_kept =
          entry.kind == ArchiveEntry::Kind::file &&
          !matches_any(entry.path, {"*.a", "*.pyc", "*.safetensors", "*.pt", "*.whl", "*.jar"});
      auto copied = is_kept ? copy_contents(layer) : Result<void>();
      entry.size = static_cast<std::int64_t>(size_ - start);
      entries.emplace_back(entry, start);
      return copied;
    });
  }

  Result<void> copy_contents(ArchiveReader& layer) {
    lseek(tree_->spool.get(), static_cast<off_t>(size_), SEEK_SET);
    while (true) {
      const auto count = TRY(layer.read(buffer_));
      if (count == 0) return {};
      if (!write_all(tree_->spool.get(), {buffer_.data(), count}))
        return fail({Error::Kind::unavailable, "there is no room for the image's files; set TMPDIR",
                     scratch_});
      size_ += count;
      if (size_ > kMostImageBytes) return fail("it unpacks to over 200 GiB");
    }
  }

  void erase_below(const std::string& folder) {
    const auto stem = folder == "/" ? "" : folder;
    tree_->nodes.erase(tree_->nodes.lower_bound(stem + "/"), tree_->nodes.lower_bound(stem + "0"));
  }

  void apply_layer(const LayerEntries& entries) {
    // A whiteout hides only the files of lower layers.
    for (const auto& [entry, start] : entries) {
      const auto name = file_name(entry.path);
      if (name == ".wh..wh..opq") {
        erase_below(parent_path(entry.path));
      } else if (name.starts_with(".wh.") && name.size() > 4) {
        const auto hidden = join_path(parent_path(entry.path), name.substr(4));
        erase_below(hidden);
        tree_->nodes.erase(hidden);
      }
    }
    for (const auto& [entry, start] : entries) {
      if (entry.path != "/" && !file_name(entry.path).starts_with(".wh.")) add(entry, start);
    }
  }

  void add(const ArchiveEntry& entry, std::uint64_t start) {
    using Kind = FileStatus::Kind;
    const std::map<ArchiveEntry::Kind, Kind> kinds = {{ArchiveEntry::Kind::file, Kind::file},
                                                      {ArchiveEntry::Kind::folder, Kind::folder},
                                                      {ArchiveEntry::Kind::link, Kind::link}};
    ImageNode node{{.kind = kinds.contains(entry.kind) ? kinds.at(entry.kind) : Kind::special,
                    .mode = entry.mode,
                    .size = static_cast<std::uint64_t>(entry.size),
                    .inode = start,
                    .names = 1,
                    .written = entry.written},
                   entry.target};
    if (const auto same = tree_->nodes.find(normal_path("/" + entry.target));
        entry.kind == ArchiveEntry::Kind::hard_link && same != tree_->nodes.end())
      node = same->second;
    if (node.status.kind != Kind::folder) erase_below(entry.path);
    tree_->nodes[entry.path] = std::move(node);
    for (auto folder = parent_path(entry.path); folder != "/" && !tree_->nodes.contains(folder);
         folder = parent_path(folder))
      tree_->nodes[folder] = {{.kind = Kind::folder, .mode = 0755}};
  }

  std::string scratch_;
  std::unique_ptr<ImageTree> tree_ = std::make_unique<ImageTree>();
  std::uint64_t size_ = 0;
  std::size_t count_ = 0, manifest_bytes_ = 0;
  std::vector<char> buffer_ = std::vector<char>(1U << 18U);
  std::map<std::string, std::string> documents_, links_;
  std::map<std::string, std::optional<LayerEntries>> layers_;
};

}  // namespace

Result<Image> open_image(const std::string& path, const std::string& scratch,
                         const std::string& architecture) {
  struct stat found{};
  if (stat(path.c_str(), &found) != 0) return last_error(path);
  if (!S_ISREG(found.st_mode))
    return fail({.message = "it is read twice, so it must be a regular file", .path = path});
  return ImageLoader(scratch).load(path, architecture).map_error([&](Error error) {
    if (error.path.empty()) error = {.message = error.message, .path = path};
    return error;
  });
}

}  // namespace cudamedic::os
