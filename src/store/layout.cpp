#include "store/layout.hpp"

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::store {
namespace {

// What follows the first `count` names of a path.
std::string below(std::string_view path, int count) {
  for (; count > 0 && !path.empty(); --count)
    path.remove_prefix(std::min(path.find('/', 1), path.size()));
  return std::string(path);
}

std::string place_of_deb_entry(const std::string& path) {
  const auto names = words(path, "/");
  const auto is_under = [&](const std::string& pattern) {
    const auto wanted = words(pattern, "/");
    return names.size() >= wanted.size() &&
           std::equal(
               wanted.begin(), wanted.end(), names.begin(),
               [](std::string_view glob, std::string_view name) { return matches(name, glob); });
  };
  if (is_under("usr/local/cuda*") || is_under("usr/src/tensorrt")) return below(path, 3);
  if (is_under("usr/lib/*-linux-gnu")) return "/lib" + below(path, 3);
  if (is_under("usr/include/*-linux-gnu")) return "/include" + below(path, 3);
  if (is_under("usr/include") || is_under("usr/bin")) return below(path, 1);
  if (is_under("usr/lib/python3*/dist-packages"))
    return "/python/" + std::string(names[2]) + below(path, 4);
  if (is_under("usr/share/doc/*/copyright")) return "/licenses/" + std::string(names[3]);
  return is_under("opt/nvidia") ? below(path, 2) : "";
}

std::string place_of_wheel_entry(const std::string& path) {
  if (path.ends_with("/__init__.py")) return "";
  if (path.starts_with("/nvidia/")) return below(path, 2);
  if (path.starts_with("/tensorrt_libs/")) return "/lib" + below(path, 1);
  const bool is_licence = matches(lower_case(path), "/*.dist-info/*licen[sc]e*");
  return is_licence ? "/licenses" + std::string(before(path, ".dist-info")) : "";
}

std::string place_of_tarball_entry(const std::string& path) {
  const std::string top(before(path.substr(1), "/"));
  if (has(Strings{"bin", "include", "lib", "lib64", "targets"}, top)) return path;
  // Each of a toolkit's archives has one of this name.
  return below(path, 1) == "/LICENSE" ? "/licenses/" + top : below(path, 1);
}

}  // namespace

std::string place_in_part(const Part& part, Packaging packaging, const std::string& path) {
  if (part.name == kSourceTree) return below(path, 1);
  if (part.name == kPlainTree) return path;
  auto place = path;
  if (packaging == Packaging::deb) place = place_of_deb_entry(path);
  if (packaging == Packaging::wheel) place = place_of_wheel_entry(path);
  if (packaging == Packaging::tarball) place = place_of_tarball_entry(path);
  if (packaging == Packaging::conda && (is_within(path, "/info") || is_within(path, "/etc")))
    return "";
  if (part.name == "gcc") return place;

  if (is_within(place, "/targets")) place = below(place, 2);
  if (is_within(place, "/lib64")) place = "/lib" + below(place, 1);
  const bool is_for_building =
      is_within(place, "/include") || is_within(place, "/lib/stubs") || place.ends_with(".a") ||
      (part.name == "cuda" && (is_within(place, "/bin") || is_within(place, "/nvvm")));
  // On the loader's path, one of these would shadow the machine's driver.
  const bool is_driver = matches_any(place, {"/lib/libcuda.so*", "/lib/libnvidia-*"});
  return is_driver || (is_for_building && part.selection.is_runtime_only) ? "" : place;
}

}  // namespace cudamedic::store
