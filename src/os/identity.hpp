#pragma once

// Users, groups, and the identity of this machine.

#include "os/reader.hpp"

namespace cudamedic::os {

// The glibc-hwcaps folders that this processor can use, best first.
Strings processor_hwcaps_folders();
// The value of $PLATFORM in this machine's loader.
std::string processor_platform();
// "x86_64" or "aarch64".
std::string processor_architecture();
// The name of the program that started this one.
std::string parent_program();
std::string own_program();
// Distinguishes this machine from others that share its home folders.
std::string machine_identity();
// The user and group that new files get.
std::pair<unsigned, unsigned> own_ids();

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
