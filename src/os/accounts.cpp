#include <grp.h>
#include <pwd.h>

#include "os/identity.hpp"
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

std::vector<Strings> account_rows(Reader& reader, std::string_view path) {
  std::vector<Strings> rows;
  for (const auto& line : to_strings(lines(reader.text(path))))
    rows.push_back(to_strings(split(line, ":")));
  return rows;
}

}  // namespace

std::optional<Account> find_account(Reader& reader, const std::string& user) {
  if (reader.is_live()) return live_account(user);
  for (const auto& row : account_rows(reader, "/etc/passwd")) {
    if (row.size() < 6 || (row[0] != user && row[2] != user)) continue;
    Account account{row[0], row[5], id_in(row[2]), {id_in(row[3])}};
    for (const auto& group : account_rows(reader, "/etc/group")) {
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
  for (const auto& row : account_rows(reader, "/etc/group")) {
    if (row.size() > 2 && row[0] == group) return id_in(row[2]);
  }
  return std::nullopt;
}

std::string group_name(Reader& reader, unsigned id) {
  for (const auto& row : account_rows(reader, "/etc/group")) {
    if (row.size() > 2 && to_integer(row[2]) == id) return row[0];
  }
  return std::to_string(id);
}

}  // namespace cudamedic::os
