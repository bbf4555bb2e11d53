#pragma once

#include "util/text.hpp"

namespace cudamedic::explain {

// Finds the signatures' keys in text, in any case, and with any run of spaces for a space.
//
// Wherever 12 bytes lie, one of their five 8-byte pieces starts at a multiple of five. The index
// holds those pieces, and looks at every fifth offset only. Keys of under 12 bytes have a table of
// their own, of 4-byte pieces.
class KeyIndex {
 public:
  struct Hit {
    std::size_t at = 0;  // Of the key's last byte.
    std::size_t signature = 0;
  };

  // The keys of each signature.
  explicit KeyIndex(const std::vector<Strings>& keys);

  // The keys that end within [from, to), in order. They may start before it.
  [[nodiscard]] std::vector<Hit> find(std::string_view text, std::size_t from,
                                      std::size_t to) const;

 private:
  struct Key {
    std::string text;
    std::size_t window = 0;  // Where the bytes that are indexed start.
    std::size_t signature = 0;
  };
  struct Piece {
    std::uint64_t start = 0;  // The window's first 8 bytes.
    std::uint32_t hash = 0;
    std::uint32_t key = 0;
    std::uint32_t offset = 0;  // Within the window.
  };

  void check_pieces(std::uint32_t hash, std::string_view text, std::size_t at,
                    std::vector<Hit>& hits) const;

  std::vector<Key> keys_;
  std::vector<Piece> pieces_;  // By hash.
  std::vector<std::uint32_t> first_piece_;
  std::vector<std::uint64_t> used_;  // A bit for each hash; small enough for the processor's cache.
};

}  // namespace cudamedic::explain
