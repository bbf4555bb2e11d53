#include "build/wheel_choice.hpp"

#include "os/reader.hpp"

namespace cudamedic::build {
namespace {

// c10::Error's constructor takes a std::string, which is mangled differently in the two ABIs.
std::optional<bool> uses_cxx11_abi(const Package& torch) {
  const auto library = os::live_reader().bytes(torch.path + "/lib/libc10.so").value_or("");
  if (contains(library, "14SourceLocationENSt7__cxx11")) return true;
  if (contains(library, "14SourceLocationESs")) return false;
  return std::nullopt;
}

// 2.4.1 as "241", or as "24" for a `count` of two.
std::string run_together(const Version& version, std::size_t count) {
  std::string digits;
  for (std::size_t at = 0; at < count; ++at) digits += std::to_string(version[at]);
  return digits;
}

bool suits_interpreter(const formats::WheelName& wheel, const WheelNeeds& needs) {
  const auto own = "cp" + run_together(needs.python, 2);
  const auto is_not_newer = [&](const std::string& tag) {
    return matches_any(tag, {"py3*", "cp3*"}) &&
           to_integer(tag.substr(3)).value_or(0) <= needs.python[1];
  };
  return any(wheel.abis, [&](const std::string& abi) {
    if (abi == "abi3") return !needs.is_free_threaded && any(wheel.pythons, is_not_newer);
    if (abi == "none")
      return any(wheel.pythons, [&](const std::string& tag) {
        return tag == own || (tag.starts_with("py") && is_not_newer(tag));
      });
    return needs.is_free_threaded ? abi == own + "t" : abi == own || abi == own + "m";
  });
}

bool suits_platform(const std::string& tag, const WheelNeeds& needs) {
  if (tag == "any" || tag == "linux_" + needs.processor) return true;
  const Version glibc(replace_all(after(tag, "manylinux_"), "_", "."));
  return tag.starts_with("manylinux") && tag.ends_with("_" + needs.processor) &&
         !(glibc > needs.glibc);
}

// The version that follows `word` in a label such as "pt2.4.0cu121"; empty when there is none.
std::string_view number_after(std::string_view label, std::string_view word) {
  const auto rest = after(label, word);
  return trim(rest.substr(0, rest.find_first_not_of("0123456789.")), ".");
}

// Makers write "pt24cu121", "pt2.4.0cu121" or "cu12torch2.4cxx11abitrue".
bool suits_label(const std::string& label, const WheelNeeds& needs) {
  if (matches_any(label, {"*cpu*", "*rocm*", "*hip*", "*xpu*"})) return false;
  if (needs.cxx11_abi && contains(label, *needs.cxx11_abi ? "abifalse" : "abitrue")) return false;
  const auto cuda = number_after(label, "cu");
  if (needs.cuda.known() && !cuda.empty() && !cuda.starts_with(run_together(needs.cuda, 1)))
    return false;
  const auto torch = number_after(label, contains(label, "torch") ? "torch" : "pt");
  if (!needs.torch.known() || torch.empty()) return true;
  return contains(torch, ".")
             ? !Version(torch).differs(needs.torch, 2)
             : torch == run_together(needs.torch, 2) || torch == run_together(needs.torch, 3);
}

// A higher one is tried first.
auto wheel_merit(const formats::PackageLink& link, const WheelNeeds& needs) {
  const auto wheel = formats::read_wheel_name(link.file).value_or(formats::WheelName());
  const Version version(wheel.version);
  const auto suffix = wheel.version.substr(version.text().size());
  const auto post = to_integer(after(suffix, ".post"));
  return std::tuple(suffix.empty() || post.has_value(), version[0], version[1], version[2],
                    version[3], post.value_or(-1), !has(wheel.platforms, "any"),
                    number_after(wheel.label, "cu") == run_together(needs.cuda, 2),
                    contains(wheel.label, needs.torch.text()));
}

}  // namespace

WheelNeeds wheel_needs(const Machine& machine) {
  const auto& python = *machine.python;
  WheelNeeds needs{.python = python.version,
                   .is_free_threaded = any(python.search_path,
                                           [](const std::string& site) {
                                             return matches(site, "*/python3.[0-9][0-9]t/*");
                                           }),
                   .processor = machine.platform.architecture,
                   .glibc = machine.platform.glibc};
  if (const auto* torch = machine.framework("torch")) {
    needs.torch = Version(torch->version).first(3);
    needs.cuda = torch->cuda;
    needs.cxx11_abi = uses_cxx11_abi(*torch);
  }
  return needs;
}

Strings filled_addresses(const std::string& pattern, const std::string& name,
                         const WheelNeeds& needs) {
  const std::map<std::string, std::string> values = {
      {"{name}", name},
      {"{torch}", needs.torch.text()},
      {"{torch_minor}", needs.torch.first(2).text()},
      {"{torch_digits}", run_together(needs.torch, 3)},
      {"{cuda}", run_together(needs.cuda, 2)},
      {"{cuda_major}", run_together(needs.cuda, 1)},
      {"{python}", run_together(needs.python, 2)},
      {"{processor}", needs.processor}};
  auto address = pattern;
  for (const auto& [field, value] : values) address = replace_all(address, field, value);
  Strings addresses;
  if (needs.cxx11_abi.value_or(true)) addresses.push_back(replace_all(address, "{abi}", "TRUE"));
  if (!needs.cxx11_abi.value_or(false)) add_once(addresses, replace_all(address, "{abi}", "FALSE"));
  return addresses;
}

std::vector<formats::PackageLink> suitable_wheels(std::vector<formats::PackageLink> links,
                                                  const std::string& name,
                                                  const std::string& versions,
                                                  const WheelNeeds& needs) {
  std::erase_if(links, [&](const formats::PackageLink& link) {
    const auto wheel = formats::read_wheel_name(link.file);
    if (!wheel || wheel->distribution != name) return true;
    const auto is_for_here = [&](const std::string& tag) { return suits_platform(tag, needs); };
    return !satisfies(wheel->version, versions) || !satisfies(needs.python, link.requires_python) ||
           !suits_interpreter(*wheel, needs) || !any(wheel->platforms, is_for_here) ||
           !suits_label(wheel->label, needs);
  });
  std::ranges::stable_sort(links, std::ranges::greater(), [&](const formats::PackageLink& link) {
    return wheel_merit(link, needs);
  });
  return links;
}

}  // namespace cudamedic::build
