#include "diagnose/companions.hpp"
#include "diagnose/rules.hpp"

namespace cudamedic {
namespace {

void check_companion(const Case& c, Report& report, const Package& package) {
  const auto objection = companion_objection(c, package);
  if (objection.empty()) return;
  report.add(Severity::error,
             fmt::format("{} does not go with {}", package_text(package), package_text(*c.torch)),
             {objection, package.path}, install_companion(c, package));
}

// Variants of one package write the same files, so the last one installed has overwritten the rest.
void check_variants(const Case& c, Report& report, const Package& package) {
  const auto& exclusive = c.catalog.frameworks().exclusive_packages;
  const auto* pattern =
      first_where(exclusive, [&](const auto& item) { return matches(package.name, item); });
  // tensorrt is a meta-package of tensorrt-cuNN, and tensorflow-gpu 2.x one of tensorflow.
  const auto is_variant = [&](const Package& other) {
    if (pattern != nullptr)
      return matches(other.name, *pattern) && other.path == package.path &&
             other.version[0] == package.version[0];
    const bool is_meta =
        other.framework == "tensorrt" && (other.name == "tensorrt" || package.name == "tensorrt");
    return !package.framework.empty() && other.framework == package.framework &&
           other.path == package.path && (!is_meta || &other == &package);
  };
  Strings names;
  Strings texts;
  for (const auto& other : c.machine.packages) {
    if (!is_variant(other)) continue;
    add_once(names, other.name);
    add_once(texts, package_text(other));
  }
  if (texts.size() < 2 || package.is_hidden) return;
  const auto* with_cuda = first_where(c.machine.packages, [&](const Package& other) {
    return is_variant(other) && matches_any(other.name, {"*-gpu", "*-cu*"}) &&
           other.framework != "tensorflow";
  });
  const Package* wanted = with_cuda == nullptr ? &package : with_cuda;
  const auto cuda =
      (c.torch == nullptr ? Version() : c.torch->cuda).or_else(c.component_version("cuda"));
  if (cuda.known() && (pattern != nullptr || package.framework == "cupy")) {
    const auto* fitting = first_where(c.machine.packages, [&](const Package& other) {
      return is_variant(other) && !other.cuda.differs(cuda, 1);
    });
    if (fitting != nullptr) wanted = fitting;
  }
  const bool is_harmless = names.size() == 1 || package.framework == "tensorflow";
  // An index may have another build, or someone else's package, under the same name.
  const auto fix =
      is_from_index(*wanted) && !c.machine.platform.jetson
          ? Fix{"remove them all, then install just one",
                replace_packages(
                    c, names,
                    shell_word(wanted->name + "==" + std::string(before(wanted->version, "+"))))}
          : Fix{fmt::format("get the file that {} came from, since no index is known to have it; "
                            "then remove them all, and install that",
                            package_text(*wanted))};
  report.add(error_if(!is_harmless), join_as_prose(texts) + " are installed over one another",
             {"they write the same files under " + package.path}, fix, names[0]);
}

void check_pairs(const Case& c, Report& report) {
  const auto* jaxlib = c.machine.framework("jax");
  for (const auto& plugin : c.machine.packages) {
    if (jaxlib == nullptr || !matches(plugin.name, "jax-cuda*") ||
        !Version(plugin.version).differs(Version(jaxlib->version), 3))
      continue;
    report.add(
        Severity::error,
        fmt::format("{} does not go with {}", package_text(plugin), package_text(*jaxlib)),
        {"JAX's CUDA plugin must be of jaxlib's exact version"},
        {"install them together",
         {pip(c, "install", fmt::format("--upgrade 'jax[cuda{}]'", plugin.cuda[0]))
              .with_side_effect("this moves jax, jaxlib and the plugin to their newest release")}},
        "jax");
  }
  const auto* spconv = c.machine.framework("spconv");
  const auto* cumm = c.machine.framework("cumm");
  if (spconv == nullptr || cumm == nullptr) return;
  for (const auto& wanted : spconv->dependencies) {
    if (!wanted.name.starts_with("cumm") ||
        (wanted.name == cumm->name && satisfies(Version(cumm->version), wanted.specifiers)))
      continue;
    report.add(Severity::error,
               fmt::format("{} does not go with {}", package_text(*cumm), package_text(*spconv)),
               {fmt::format("it needs {} {}", wanted.name, wanted.specifiers)},
               {"replace it",
                replace_packages(c, {cumm->name}, shell_word(wanted.name + wanted.specifiers))},
               cumm->name);
  }
}

void check_load_failure(const Case& c, Report& report, const LoadFailure& failure) {
  const auto& package = *failure.package;
  const bool is_own_fault =
      !failure.binary->uses_torch && (failure.kind == LoadFailure::Kind::stale_objects ||
                                      failure.kind == LoadFailure::Kind::other_torch);
  if (is_own_fault) {
    report.add(Severity::error,
               package_text(package) + " does not fit the libraries that are installed with it",
               {failure.text() + ", which nothing defines"}, reinstall(c, package), package.name);
  }
  const auto* family = failure.family;
  if (failure.kind != LoadFailure::Kind::wrong_copy || family == nullptr ||
      family->name == "cudnn" || family->name == "tensorrt")
    return;
  if (better_copy(*failure.library) != nullptr || failure.library->via == via::kLibraryPath) return;
  auto fix = install_library(c, *family, &package, package.cuda, {});
  report.add(
      Severity::error,
      fmt::format("the installed {} is too old for {}", family->title, package_text(package)),
      {failure.text(), fmt::format("{} lacks it", failure.library->real_path)}, fix,
      failure.library->real_path);
}

}  // namespace

void check_package_conflict(const Case& c, Report& report) {
  for (const auto& package : c.machine.packages) {
    check_companion(c, report, package);
    check_variants(c, report, package);
  }
  check_pairs(c, report);
  for (const auto& failure : c.load_failures) check_load_failure(c, report, failure);
}

}  // namespace cudamedic
