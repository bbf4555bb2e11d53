#include "diagnose/compiler_fit.hpp"

#include <fmt/format.h>

#include "diagnose/advice.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {

std::string compiler_objection(const Case& c, const Compiler& compiler) {
  const auto& toolkit = *c.toolkit;
  const auto& limit = compiler.kind == "clang" ? toolkit.max_clang : toolkit.max_gcc;
  if (!compiler.kind.empty() && compiler.version.first(1) > limit.first(1)) {
    return fmt::format("CUDA {} accepts {} up to {}", toolkit.version, compiler.kind, limit);
  }
  return "";
}

const CudaTable::BrokenCompiler* known_breakage(const Case& c, const Compiler& compiler) {
  if (compiler.kind != "gcc" || !compiler.version.known() || !c.toolkit->version.known())
    return nullptr;
  const auto applies = [&](const CudaTable::BrokenCompiler& broken) {
    return satisfies(compiler.version, broken.gcc) && satisfies(c.toolkit->version, broken.cuda);
  };
  const auto* refused =
      first_where(c.catalog.frameworks().torch_refused_compilers, [&](const auto& row) {
        return c.builds_with_cpp_extension() && Version(c.torch->version).known() && applies(row) &&
               satisfies(Version(c.torch->version), row.torch);
      });
  return refused != nullptr ? refused : first_where(c.catalog.cuda().broken_compilers, applies);
}

bool ignores_cc(const Case& c) {
  return c.builds_with_cpp_extension() &&
         Version(c.torch->version) < c.catalog.frameworks().torch_ccbin_since;
}

bool has_cc_of_two_words(const Case& c) {
  const auto value = c.machine.value_of("CC");
  const auto& path = c.build.compiler.path;
  return c.builds_with_cpp_extension() && c.build.compiler_reason == "CC" && !path.empty() &&
         contains(value, " ") && !path.starts_with(value);
}

const Compiler* best_compiler(const Case& c) {
  const Compiler* best = nullptr;
  for (const auto& compiler : c.machine.compilers) {
    // A gcc is listed by its g++ where it has one, and without that it cannot compile C++.
    const bool lacks_cxx =
        !contains(file_name(compiler.path), "++") && c.machine.platform.has_c_library;
    if (compiler.kind != "gcc" || lacks_cxx || !compiler_objection(c, compiler).empty() ||
        known_breakage(c, compiler) != nullptr)
      continue;
    // The store's compilers do not see the system's headers, so they are for when nothing else
    // works.
    const auto merit = [&](const Compiler& item) {
      const bool is_stored = c.machine.store.part_at(item.path) != nullptr;
      return std::tuple(is_stored != c.toolkit->outdated_declarations.empty(), item.version[0],
                        item.version[1]);
    };
    if (best == nullptr || merit(compiler) > merit(*best)) best = &compiler;
  }
  return best;
}

Fix choose_compiler(const Case& c) {
  const auto* best = best_compiler(c);
  auto wanted = c.toolkit->max_gcc[0];
  // A bare major version stands for its latest release, which is what gets installed.
  while (wanted > 5 &&
         known_breakage(c, {.kind = "gcc", .version = Version::of({wanted, 5})}) != nullptr)
    --wanted;
  Fix fix{fmt::format("install gcc {} and hand it to nvcc", wanted)};
  auto cxx = fmt::format("/usr/bin/g++-{}", wanted);
  if (best != nullptr) {
    fix.summary = fmt::format("hand nvcc the gcc {} that is already installed", best->version);
    cxx = cxx_beside(best->path);
  } else if (uses_conda(c)) {
    fix.commands.push_back(conda_install(c, fmt::format("gxx={}", wanted)));
    cxx = c.machine.python->prefix + "/bin/g++";
  } else if (c.machine.platform.family == "rhel") {
    fix.commands.emplace_back(install_system(c, fmt::format("gcc-toolset-{}", wanted)));
    cxx = fmt::format("/opt/rh/gcc-toolset-{}/root/usr/bin/g++", wanted);
  } else {
    fix.commands.emplace_back(install_system(
        c, fmt::format(fmt::runtime(c.machine.platform.family == "debian" ? "g++-{}" : "gcc{}"),
                       wanted)));
  }
  if (ignores_cc(c) && c.toolkit->layout == "nvidia") {
    // nvcc looks in its own folder first.
    for (const auto* name : {"gcc", "g++"})
      fix.commands.push_back(
          link_step(c, join_path(c.toolkit->path + "/bin", name),
                    join_path(parent_path(cxx), replace_all(file_name(cxx), "g++", name)))
              .with_side_effect("everyone who has that toolkit first on PATH then gets this gcc"));
  } else if (ignores_cc(c)) {
    fix.commands.emplace_back("cudamedic run -- pip install --no-build-isolation .");
  }
  // torch passes on CC, CMake CUDAHOSTCXX, and a bare nvcc reads only its own flags.
  append(fix.commands, {export_step("CC", cc_beside(cxx)), export_step("CXX", cxx),
                        export_step("CUDAHOSTCXX", cxx)});
  if (!c.builds_with_torch() && !c.builds_with_cmake())
    fix.commands.push_back(export_step("NVCC_PREPEND_FLAGS", "-ccbin " + cxx));
  if (c.build.compiler_reason == "NVCC_APPEND_FLAGS")
    fix.commands.push_back(unset_step("NVCC_APPEND_FLAGS"));
  return fix;
}

std::string cxx_beside(const std::string& path) {
  auto name = replace_all(file_name(path), "gcc", "g++");
  // conda's CC is x86_64-conda-linux-gnu-cc.
  if (name.ends_with("cc")) name.replace(name.size() - 2, 2, "c++");
  return join_path(parent_path(path), name);
}

std::string cc_beside(const std::string& path) {
  auto name = replace_all(file_name(path), "g++", "gcc");
  if (name.ends_with("c++")) name.replace(name.size() - 3, 3, "cc");
  return join_path(parent_path(path), name);
}

}  // namespace cudamedic
