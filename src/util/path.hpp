#pragma once

// Paths as text. Nothing here touches a disk, since the disk may be another machine's.

#include <string>
#include <string_view>

namespace cudamedic::inline util {

// `name` inside `folder`; an absolute `name` is returned unchanged.
std::string join_path(std::string_view folder, std::string_view name);
std::string parent_path(std::string_view path);
std::string file_name(std::string_view path);
// An absolute `path` without `.`, `..` or repeated slashes.
std::string normal_path(std::string_view path);
// The relative path from the folder of `path` to `target`. Both must be normalised and absolute.
std::string relative_target(std::string_view path, std::string_view target);
// Without credentials or a final slash.
std::string public_url(std::string_view url);
// Whether an entry of a search path is `.`, however that is written.
bool names_working_folder(std::string_view entry);
// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);

// A path or an address, to and from the form that it has in a URL.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view url);

}  // namespace cudamedic::inline util
