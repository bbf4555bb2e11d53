#include "os/image_tree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <map>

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
  ImageTree(std::map<std::string, ImageNode> nodes, Descriptor spool,
            std::shared_ptr<const char> mapping)
      : nodes_(std::move(nodes)), spool_(std::move(spool)), mapping_(std::move(mapping)) {}

  [[nodiscard]] bool is_live() const override { return false; }
  [[nodiscard]] bool permits(const std::string& /*path*/, Access /*access*/) const override {
    return true;
  }
  [[nodiscard]] std::string outside_path(const std::string& path) const override {
    return "/dev/null/image" + path;
  }

  [[nodiscard]] Result<FileStatus> status(const std::string& path) const override {
    return at(path).map([](const ImageNode* node) { return node->status; });
  }

  [[nodiscard]] Result<std::string> link_target(const std::string& path) const override {
    return at(path).and_then([&](const ImageNode* node) -> Result<std::string> {
      if (node->status.kind != FileStatus::Kind::link)
        return fail({.message = "no link", .path = path});
      return node->target;
    });
  }

  [[nodiscard]] Result<Strings> list(const std::string& path) const override {
    const auto prefix = path == "/" ? path : path + "/";
    Strings names;
    for (auto node = nodes_.upper_bound(prefix);
         node != nodes_.end() && node->first.starts_with(prefix);) {
      const auto rest = node->first.substr(prefix.size());
      // '0' follows '/', so this leaps over all that is in a folder.
      if (contains(rest, "/")) {
        node = nodes_.lower_bound(prefix + std::string(before(rest, "/")) + "0");
      } else {
        names.push_back(rest);
        ++node;
      }
    }
    return names;
  }

  [[nodiscard]] Result<std::unique_ptr<File>> open(const std::string& path) const override {
    return at(path).map([&](const ImageNode* node) -> std::unique_ptr<File> {
      const auto& status = node->status;
      return std::make_unique<ImageFile>(
          std::string_view(mapping_.get() + status.inode, status.size), spool_.get(), status.inode);
    });
  }

 private:
  [[nodiscard]] Result<const ImageNode*> at(const std::string& path) const {
    const auto found = nodes_.find(path);
    if (found == nodes_.end())
      return fail({Error::Kind::absent, "no such file or directory", path});
    return &found->second;
  }

  std::map<std::string, ImageNode> nodes_;
  Descriptor spool_;
  std::shared_ptr<const char> mapping_;
};

Result<void> each_rooted_entry(ArchiveReader& archive,
                               const std::function<Result<void>(ArchiveEntry&)>& take) {
  return archive.each_entry([&](ArchiveEntry& entry) {
    entry.path = normal_path("/" + entry.path);
    return take(entry).map([] { return true; });
  });
}

class ImageLoader {
 public:
  explicit ImageLoader(std::string scratch) : scratch_(std::move(scratch)) {}

  Result<Image> load(const std::string& path, const std::string& architecture) {
    auto name = scratch_ + "/cudamedic-XXXXXX";
    spool_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (!spool_) return last_error(scratch_);
    unlink(name.c_str());
    // The manifest may come last, so the archive is read twice.
    auto manifest = TRY(read_all(path, &ImageLoader::note_document).and_then([&] {
      return formats::read_image_manifest(documents_, architecture);
    }));
    for (auto& layer : manifest.layers) {
      layer = normal_path(join_path("/", layer));
      // `docker save` links a layer that occurs twice.
      if (links_.contains(layer)) layer = links_[layer];
      layers_[layer];
    }
    TRY(read_all(path, &ImageLoader::read_layer));
    for (const auto& layer : manifest.layers) {
      if (!layers_[layer]) return fail(fmt::format("its layer {} is missing", layer.substr(1)));
      apply_layer(*layers_[layer]);
    }
    void* mapping = mmap(nullptr, size_ + 1, PROT_READ, MAP_PRIVATE, spool_.get(), 0);
    if (mapping == MAP_FAILED) return last_error(scratch_);
    std::shared_ptr<const char> owned(
        static_cast<const char*>(mapping),
        [mapping, size = size_ + 1](const char*) { munmap(mapping, size); });
    return Image{std::move(manifest), std::make_unique<ImageTree>(
                                          std::move(nodes_), std::move(spool_), std::move(owned))};
  }

 private:
  using LayerEntries = std::vector<std::pair<ArchiveEntry, std::uint64_t>>;

  Result<void> read_all(const std::string& path,
                        Result<void> (ImageLoader::*take)(ArchiveReader&, const ArchiveEntry&)) {
    auto archive = TRY(ArchiveReader::open(path));
    return each_rooted_entry(
        archive, [&](const ArchiveEntry& entry) { return (this->*take)(archive, entry); });
  }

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
    auto layer = TRY(archive.open_entry());
    return each_rooted_entry(layer, [&](ArchiveEntry& entry) -> Result<void> {
      if (++count_ > kMostImageEntries) return fail("it holds over two million files");
      if (entry.path.size() + entry.target.size() > kLongestImagePath) return {};
      // Files are read in place, so each starts where any type may.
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
    lseek(spool_.get(), static_cast<off_t>(size_), SEEK_SET);
    while (true) {
      const auto count = layer.read(buffer_);
      if (!count || *count == 0) return count.map([](std::size_t) {});
      if (!write_all(spool_.get(), {buffer_.data(), *count}))
        return fail({Error::Kind::unavailable, "there is no room for the image's files; set TMPDIR",
                     scratch_});
      size_ += *count;
      if (size_ > kMostImageBytes) return fail("it unpacks to over 200 GiB");
    }
  }

  void erase_below(const std::string& folder) {
    const auto stem = folder == "/" ? "" : folder;
    nodes_.erase(nodes_.lower_bound(stem + "/"), nodes_.lower_bound(stem + "0"));
  }

  void apply_layer(const LayerEntries& entries) {
    // A whiteout hides only what the layers below hold.
    for (const auto& [entry, start] : entries) {
      const auto name = file_name(entry.path);
      if (name == ".wh..wh..opq") {
        erase_below(parent_path(entry.path));
      } else if (name.starts_with(".wh.") && name.size() > 4) {
        const auto hidden = join_path(parent_path(entry.path), name.substr(4));
        erase_below(hidden);
        nodes_.erase(hidden);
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
    if (const auto same = nodes_.find(normal_path("/" + entry.target));
        entry.kind == ArchiveEntry::Kind::hard_link && same != nodes_.end())
      node = same->second;
    if (node.status.kind != Kind::folder) erase_below(entry.path);
    nodes_[entry.path] = std::move(node);
    for (auto folder = parent_path(entry.path); folder != "/" && !nodes_.contains(folder);
         folder = parent_path(folder))
      nodes_[folder] = {{.kind = Kind::folder, .mode = 0755}};
  }

  std::string scratch_;
  Descriptor spool_;
  std::uint64_t size_ = 0;
  std::size_t count_ = 0, manifest_bytes_ = 0;
  std::vector<char> buffer_ = std::vector<char>(1U << 18U);
  std::map<std::string, std::string> documents_, links_;
  std::map<std::string, std::optional<LayerEntries>> layers_;
  std::map<std::string, ImageNode> nodes_;
};

}  // namespace

Result<Image> open_image(const std::string& path, const std::string& scratch,
                         const std::string& architecture) {
  struct stat found{};
  if (stat(path.c_str(), &found) != 0) return last_error(path);
  if (!S_ISREG(found.st_mode))
    return fail({.message = "it is read twice, so it must be a plain file", .path = path});
  return ImageLoader(scratch).load(path, architecture).map_error([&](Error error) {
    if (error.path.empty()) error = {.message = error.message, .path = path};
    return error;
  });
}

}  // namespace cudamedic::os
