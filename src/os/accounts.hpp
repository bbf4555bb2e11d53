#pragma once

#include "os/reader.hpp"

namespace cudamedic::os {

struct Account {
  std::string name, home;
  unsigned id = 0;
  std::vector<unsigned> groups;
};

// By name or number: from /etc, and on the live machine from its directory service too.
std::optional<Account> find_account(Reader& reader, const std::string& user);
std::optional<unsigned> find_group(Reader& reader, const std::string& group);

// The name in /etc/group, or else the number.
std::string group_name(Reader& reader, unsigned id);

}  // namespace cudamedic::os
