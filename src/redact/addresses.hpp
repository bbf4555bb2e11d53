#pragma once

// E-mail addresses, IP addresses and the names of other hosts, for what will be posted in public.

#include "util/text.hpp"

namespace cudamedic::redact {

// `text` with placeholders for its e-mail addresses, and for the hosts of its URLs except
// well-known public ones.
std::string without_addresses(std::string_view text);

// The IP addresses and host names in a line of a log. Loopback addresses, public package hosts and
// four-part versions are left out.
Strings hosts_named_in(std::string_view line);

}  // namespace cudamedic::redact
