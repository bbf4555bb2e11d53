#pragma once

// Text without its credentials, and without the addresses of other hosts.

#include <map>

#include "util/text.hpp"

namespace cudamedic::redact {

inline constexpr std::string_view kHidden = "HIDDEN";

// What to do with text that could be a key as well as a hash or a generated folder's name.
enum class WhenInDoubt : std::uint8_t {
  keep,  // Paths and commands have to work as printed.
  hide,  // For a log's lines in something that will be posted.
};

// `text` with HIDDEN in place of each credential. Doing it twice changes nothing more.
std::string without_credentials(std::string_view text, WhenInDoubt doubt = WhenInDoubt::keep);

// Notes the credentials in a process's variables, so that they are hidden from now on even where
// the text around them does not identify them: in a log, or in one entry of a search path.
void remember_credentials(const std::map<std::string, std::string>& variables);

// The parts of `text` that look like keys by themselves. Hashes, symbols and versions do not.
Pieces find_credential_shapes(std::string_view text, WhenInDoubt doubt);

// `text` with placeholders for its e-mail addresses, and for the hosts of its URLs except
// well-known public ones.
std::string without_addresses(std::string_view text);

// The IP addresses and host names in a line of a log. Loopback addresses, public package hosts and
// four-part versions are left out.
Strings hosts_named_in(std::string_view line);

}  // namespace cudamedic::redact
