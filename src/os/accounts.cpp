#include "os/accounts.hpp"

#include <grp.h>
#include <pwd.h>

#include "util/ranges.hpp"

namespace cudamedic::os {
namespace {

unsigned id_in(std::string_view text) {
  return static_cast<unsigned>(to_integer(text).value_or(65534));
}

std::optional<Account> live_account(const std::string& user) {
  const auto* entry = to_integer(user) ? getpwuid(id_in(user)) : getpwnam(user.c_str());
  if (entry == nullptr) return std::nullopt;
  Account account{entry->pw_name, entry->pw_dir, entry->pw_uid, std::vector<unsigned>(1024)};
  int count = 1024;
  getgrouplist(account.name.c_str(), entry->pw_gid, account.groups.data(), &count);
  account.groups.resize(static_cast<std::size_t>(std::clamp(count, 0, 1024)));
  return account;
}

}  // namespace

std::optional<Account> find_account(Reader& reader, const std::string& user) {
  if (reader.is_live()) return live_account(user);
  const auto users = reader.text("/etc/passwd");
  const auto groups = reader.text("/etc/group");
  for (const auto line : lines(users)) {
    const auto parts = to_strings(split(line, ":"));
    if (parts.size() < 6 || (parts[0] != user && parts[2] != user)) continue;
    Account account{parts[0], parts[5], id_in(parts[2]), {id_in(parts[3])}};
    for (const auto row : lines(groups)) {
      const auto group = split(row, ":");
      if (group.size() > 3 && has(split(group[3], ","), account.name))
        account.groups.push_back(id_in(group[2]));
    }
    return account;
  }
  return std::nullopt;
}

std::optional<unsigned> find_group(Reader& reader, const std::string& group) {
  if (to_integer(group)) return id_in(group);
  if (const auto* entry = reader.is_live() ? getgrnam(group.c_str()) : nullptr)
    return entry->gr_gid;
  const auto groups = reader.text("/etc/group");
  for (const auto row : lines(groups)) {
    const auto parts = split(row, ":");
    if (parts.size() > 2 && parts[0] == group) return id_in(parts[2]);
  }
  return std::nullopt;
}

std::string group_name(Reader& reader, unsigned id) {
  const auto groups = reader.text("/etc/group");
  for (const auto line : lines(groups)) {
    const auto parts = split(line, ":");
    if (parts.size() > 2 && to_integer(parts[2]) == id) return std::string(parts[0]);
  }
  return std::to_string(id);
}

}  // namespace cudamedic::os
