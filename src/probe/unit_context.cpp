
#include "formats/kernelspec.hpp"
#include "formats/unit_file.hpp"
#include "os/identity.hpp"
#include "probe/contexts.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

struct PlacedSetting {
  std::string file;
  formats::UnitSetting setting;
};

// A unit's files, read as systemd.unit(5) and systemd.exec(5) describe.
class Unit {
 public:
  Unit(os::Reader& reader, std::string name) : reader_(reader), name_(std::move(name)) {}

  // Reads the unit and its drop-ins from `folders`, highest priority first. False if it is absent.
  bool read_from(const Strings& folders) {
    Strings names = {name_};
    if (contains(name_, "@")) names.push_back(std::string(before(name_, "@")) + "@.service");
    for (const auto& name : names) {
      for (const auto& folder : folders) {
        if (file_.empty() && reader_.exists(join_path(folder, name)))
          file_ = join_path(folder, name);
      }
    }
    if (file_.empty()) return false;
    for (auto dash = name_.rfind('-'); dash != std::string::npos && dash > 0;
         dash = name_.rfind('-', dash - 1))
      names.push_back(name_.substr(0, dash + 1) + ".service");
    names.emplace_back("service");
    std::map<std::string, std::string> drop_ins;
    for (const auto& name : names) {
      for (const auto& folder : folders) {
        for (const auto& path : reader_.glob(join_path(folder, name + ".d"), "[!.]*.conf"))
          drop_ins.emplace(file_name(path), path);
      }
    }
    take(file_);
    for (const auto& [name, path] : drop_ins) take(path);
    return true;
  }

  [[nodiscard]] const std::string& file() const { return file_; }

  // The settings of this name after the last empty one, which clears the list.
  [[nodiscard]] std::vector<PlacedSetting> all(const std::string& name) const {
    std::vector<PlacedSetting> found;
    for (auto placed : settings_) {
      if (placed.setting.name != name) continue;
      placed.setting.value = expanded(placed.setting.value);
      found.push_back(placed);
      if (placed.setting.value.empty()) found.clear();
    }
    return found;
  }

  [[nodiscard]] Strings words_of(const std::string& name) const {
    Strings found;
    for (const auto& placed : all(name)) append(found, formats::unit_words(placed.setting.value));
    return found;
  }

  [[nodiscard]] PlacedSetting last(const std::string& name) const {
    const auto found = all(name);
    return found.empty() ? PlacedSetting() : found.back();
  }

  void belongs_to(const os::Account& account) { account_ = account; }

 private:
  void take(const std::string& path) {
    for (auto& setting :
         formats::read_unit_section(reader_.optional_text(path, 1U << 20U), "[Service]"))
      settings_.push_back({path, std::move(setting)});
  }

  [[nodiscard]] std::string expanded(std::string_view value) const {
    const auto instance = std::string(before(after(name_, "@"), ".service"));
    const std::map<char, std::string> specifiers = {
        {'%', "%"},
        {'i', instance},
        {'I', replace_all(instance, "-", "/")},
        {'n', name_},
        {'N', std::string(before(name_, ".service"))},
        {'p', std::string(before(before(name_, ".service"), "@"))},
        {'E', account_.name == "root" ? "/etc" : account_.home + "/.config"},
        {'h', account_.home},
        {'u', account_.name}};
    std::string text;
    for (std::size_t at = 0; at < value.size(); ++at) {
      const bool is_known =
          value[at] == '%' && at + 1 < value.size() && specifiers.contains(value[at + 1]);
      text += is_known ? specifiers.at(value[++at]) : std::string(1, value[at]);
    }
    return text;
  }

  os::Reader& reader_;
  std::string name_, file_;
  os::Account account_{"root", "/root"};  // The manager's, which is what %h and %u mean.
  std::vector<PlacedSetting> settings_;
};

bool is_switched_on(const PlacedSetting& placed) {
  return matches_any(lower_case(placed.setting.value), {"1", "yes", "true", "on"});
}

// What the service manager gives every unit.
void take_defaults(os::Reader& reader, const std::string& own_folder,
                   os::Environment& environment) {
  if (own_folder.empty()) {
    for (const auto& path :
         reader.glob_all({"/etc/systemd"}, {"system.conf", "system.conf.d/*.conf"})) {
      for (const auto& [name, value, line] :
           formats::read_unit_section(reader.text(path), "[Manager]")) {
        if (name != "DefaultEnvironment") continue;
        for (const auto& word : formats::unit_words(value)) environment.assign(word);
      }
    }
    return;
  }
  for (const auto& path : reader.glob(own_folder, "environment.d/*.conf")) {
    for (const auto& [name, value, line] : formats::read_environment_file(reader.text(path)))
      environment.assign(name, formats::expand_template(value, environment.variables));
  }
}

void take_variables(os::Reader& reader, const Unit& unit, ProbeContext& probed) {
  auto& environment = probed.environment;
  const auto assign = [&](const std::string& name, const std::string& value,
                          const std::string& file, int line) {
    environment.assign(name, value);
    environment.origins[name] = {file, line};
  };
  for (const auto& [file, setting] : unit.all("Environment")) {
    for (const auto& word : formats::unit_words(setting.value))
      assign(std::string(before(word, "=")), std::string(after(word, "=")), file, setting.line);
  }
  for (const auto& placed : unit.all("EnvironmentFile")) {
    const auto pattern = std::string(trim(placed.setting.value, "-"));
    const auto paths = reader.glob("/", trim(pattern, "/"));
    if (paths.empty() && !placed.setting.value.starts_with('-'))
      probed.unchecked.push_back(
          {pattern, "this EnvironmentFile does not exist, so the unit cannot start"});
    for (const auto& path : paths) {
      const auto text = reader.try_text(path, 1U << 20U);
      if (!text) probed.unchecked.push_back({path, text.error().message});
      for (const auto& [name, value, line] : formats::read_environment_file(text.value_or(""))) {
        assign(name, value, path, line);
        add_once(probed.context.from_files, name);
      }
    }
  }
  for (const auto& name : unit.words_of("UnsetEnvironment")) environment.assign(name, std::nullopt);
}

// The setting that keeps the unit from the GPU's device nodes, and where it is; else empty.
std::string device_bar(const Unit& unit) {
  const auto allowed = unit.all("DeviceAllow");
  auto barring = unit.last("DevicePolicy");
  const bool is_closed = matches_any(barring.setting.value, {"closed", "strict"});
  if (!is_closed) barring = allowed.empty() ? PlacedSetting() : allowed[0];
  if (any(allowed, [](const PlacedSetting& placed) {
        return matches_any(placed.setting.value,
                           {"*nvidiactl*", "char-nvidia*", "*dxg*", "char-[*]*"});
      }))
    barring = {};
  if (is_switched_on(unit.last("PrivateDevices"))) barring = unit.last("PrivateDevices");
  const auto& [name, value, line] = barring.setting;
  return name.empty() ? "" : fmt::format("{}={}, set at {}:{}", name, value, barring.file, line);
}

Result<void> take_user(os::Reader& reader, const Unit& unit, ProbeContext& probed) {
  const auto user = unit.last("User").setting.value;
  auto account = os::find_account(reader, user);
  if (is_switched_on(unit.last("DynamicUser")) && !account)
    account = os::Account{"a dynamic user", "/", 61184};
  probed.context.user = account ? account->name : "root";
  probed.environment.is_superuser = !account || account->id == 0;
  if (!account && !user.empty())
    return fail({Error::Kind::invalid, "its User " + user + " does not exist", unit.file()});
  if (!account) return {};
  probed.environment.assign("HOME", account->home);
  for (const auto* name : {"Group", "SupplementaryGroups"}) {
    for (const auto& group : unit.words_of(name)) {
      if (const auto id = os::find_group(reader, group)) account->groups.push_back(*id);
    }
  }
  probed.view = {.user = account->id, .groups = account->groups};
  return {};
}

}  // namespace

Result<ProbeContext> unit_context(os::Reader& reader, const os::Environment& shell,
                                  const std::string& name) {
  const auto full = name.ends_with(".service") ? name : name + ".service";
  if (contains(name, "/"))
    return fail("--unit " + name + ": expected a service's name, not its path");
  if (contains(full, "@."))
    return fail("--unit " + name + ": name one instance of this template, after the @");
  const auto home = shell.get("HOME");
  const auto own =
      (shell.has("XDG_CONFIG_HOME") ? shell.get("XDG_CONFIG_HOME") : home + "/.config") +
      "/systemd/user";
  Unit unit(reader, full);
  const bool is_systems =
      unit.read_from({"/etc/systemd/system.control", "/run/systemd/transient",
                      "/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system",
                      "/usr/lib/systemd/system", "/lib/systemd/system"});
  if (!is_systems && !unit.read_from({own, "/etc/systemd/user", home + "/.local/share/systemd/user",
                                      "/usr/lib/systemd/user"}))
    return fail("--unit " + name + ": neither the system nor this user has such a service");
  if (!reader.is_file(unit.file())) return fail({.message = "it is masked", .path = unit.file()});

  ProbeContext probed{
      .context = {.kind = "unit",
                  .name = full,
                  .basis = "the variables of " + unit.file() + " and its drop-ins",
                  .file = fmt::format("{}/{}.d/zz-cudamedic.conf",
                                      is_systems ? "/etc/systemd/system" : own, full),
                  .device_bar = device_bar(unit)}};
  probed.environment.is_from_shell = false;
  probed.environment.assign("PATH", kServicePath);
  if (is_systems) {
    TRY(take_user(reader, unit, probed));
  } else {
    unit.belongs_to({shell.get("USER"), home});
    probed.environment.assign("HOME", home);
    probed.environment.is_superuser = shell.is_superuser;
  }
  take_defaults(reader, is_systems ? "" : parent_path(parent_path(own)), probed.environment);
  take_variables(reader, unit, probed);
  probed.folder = join_path("/", replace_all(trim(unit.last("WorkingDirectory").setting.value, "-"),
                                             "~", probed.environment.get("HOME")));
  auto command = formats::unit_words(unit.last("ExecStart").setting.value);
  if (!command.empty()) command[0].erase(0, command[0].find_first_not_of("@-:+!"));
  if (!command.empty() && command[0].starts_with('/') && !command[0].ends_with("/env") &&
      !reader.is_file(command[0]))
    probed.python = command[0];
  for (auto& word : command) word = formats::expand_template(word, probed.environment.variables);
  follow_command(reader, probed, command);
  if (!probed.python.empty() && !reader.is_file(probed.python))
    return fail(
        {Error::Kind::invalid, "it starts " + probed.python + ", which is not there", unit.file()});
  return probed;
}

}  // namespace cudamedic::probe
