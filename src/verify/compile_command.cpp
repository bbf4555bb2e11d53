#include "verify/compile_command.hpp"

#include <fmt/format.h>

#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::verify {

CompileCommand compile_command(const diagnose::Case& c, const Suite& suite,
                               const std::vector<int>& sms, const std::string& folder) {
  const auto& toolkit = *suite.toolkit;
  const bool is_kernel = suite.kind == Suite::Kind::toolkit;
  // A stack's nvcc finds the stack's headers and compiler by the path that it is called by.
  const auto nvcc = &toolkit == c.toolkit ? join_path(c.build.home.path, "bin/nvcc") : toolkit.nvcc;
  CompileCommand command{.product = join_path(folder, suite.name)};
  auto& words = command.arguments;
  words = {nvcc, command.product + (is_kernel ? ".cu" : ".cpp"), "-o", command.product,
           "-Wno-deprecated-gpu-targets"};
  if (toolkit.version < Version("11")) words.emplace_back("-std=c++11");
  for (const int sm : is_kernel ? sms : std::vector<int>())
    words.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", sm));
  const auto* by_cmake = c.machine.build(BuildSystem::cmake_language);
  for (const auto* build : {by_cmake, &c.build}) {
    // nvcc reads neither variable, but CMake and torch pass them on.
    if (build != nullptr && matches_any(build->compiler_reason, {"CUDAHOSTCXX", "CC"}) &&
        !has(words, "-ccbin"))
      append(words,
             {"-ccbin", build->compiler.path.empty() ? c.machine.value_of(build->compiler_reason)
                                                     : build->compiler.path});
  }
  const auto link_to = [&](const std::string& name, const std::string& target) {
    const auto path = fmt::format("{}-{}", command.product, name);
    command.links[path] = target;
    return path;
  };
  // It looks in lib64, which wheels do not have.
  if (toolkit.layout == "wheel") words.push_back("-L" + link_to("cuda", toolkit.path + "/lib"));
  if (is_kernel) return command;

  const auto headers = parent_path(suite.library.header);
  if (!is_within(headers, "/usr/include")) words.push_back("-I" + link_to("include", headers));
  // Its folder may hold another toolkit's runtime, so the linker is shown only the one file.
  const auto linked = link_to("link/libchecked.so", suite.library.path);
  append(words, {"-L" + parent_path(linked), "-lchecked", "-ldl", "-Xlinker",
                 "--allow-shlib-undefined,--enable-new-dtags,-rpath," +
                     link_to("lib", parent_path(suite.library.path))});
  return command;
}

}  // namespace cudamedic::verify
