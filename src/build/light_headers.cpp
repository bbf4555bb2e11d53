#include "build/light_headers.hpp"

#include "build/compiler_flags.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "porting/expression.hpp"
#include "porting/source_text.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic::build {
namespace {

// Python.h brings C's headers, which decide what abs() means; #if needs the version's macros.
constexpr std::string_view kTensorsOnly = R"(#pragma once
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <iostream>
#include <torch/types.h>
#if __has_include(<torch/library.h>)
#include <torch/library.h>
#endif
#if __has_include(<torch/version.h>)
#include <torch/version.h>
#endif
)";

// These hold every converter between Python and C++ that the full header has.
constexpr std::string_view kBindings = R"(#include <torch/csrc/python_headers.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/utils/pybind.h>
)";

// Without torch's converters, bindings would compile, and fail when they are called.
constexpr std::string_view kNoBindings = "#error pybind11 needs all of <torch/extension.h>\n";

// Each line is a level, a space and a file.
std::string list_path(const std::string& folder) { return folder + "/light/files"; }

// A newer file would have ninja compile everything again.
Result<void> write_once(const std::string& path, const std::string& text) {
  TRY(os::make_folders(parent_path(path)));
  return os::path_exists(path) ? Result<void>() : os::save_file(path, text);
}

Result<void> write_headers(const std::string& folder) {
  const std::string tensors(kTensorsOnly);
  // Python's headers come only where the real ones bring them, as a build may have no path to them.
  const std::map<std::string, std::string> bindings = {
      {"extension.h", std::string(kBindings)},
      {"torch.h", fmt::format("#ifdef TORCH_API_INCLUDE_EXTENSION_H\n{}#endif\n", kBindings)},
      {"all.h", ""},
      {"script.h", ""},
      {"serialize/tensor.h", ""}};
  for (const auto& [name, more] : bindings) {
    TRY(write_once(fmt::format("{}/light/tensors/torch/{}", folder, name), tensors));
    TRY(write_once(fmt::format("{}/light/bindings/torch/{}", folder, name), tensors + more));
  }
  return write_once(folder + "/light/tensors/pybind11/pybind11.h", std::string(kNoBindings));
}

// The file's code, with that of the project's headers that it may reach.
std::string reachable_code(const porting::Sources& sources, const std::string& path,
                           const std::multimap<std::string, std::string>& paths_by_name) {
  std::string code;
  for (Strings seen = {path}, open = seen; !open.empty();) {
    const auto& text = sources.at(open.back()).code("c++");
    open.pop_back();
    code += text + "\n";
    for (const auto& name : porting::included_names(text)) {
      const auto tail = normal_path("/" + name);
      for (auto [at, end] = paths_by_name.equal_range(file_name(name)); at != end; ++at) {
        if (!("/" + at->second).ends_with(tail) || has(seen, at->second)) continue;
        seen.push_back(at->second);
        open.push_back(at->second);
      }
    }
  }
  return code;
}

}  // namespace

Result<void> plan_light_headers(const porting::Sources& sources, const std::string& copy,
                                const std::string& folder) {
  const porting::Expression heavy_include(
      R"(#\s*include\s*[<"]torch/(extension|torch|all|script|serialize/tensor)\.h)");
  const porting::Expression front_end(
      R"(\btorch::(nn|optim|data|jit|fft|linalg|special|sparse|nested|cuda|serialize|python|save|load)"
      R"(|manual_seed|\w*Grad(Guard|Mode)|OrderedDict|RegisterOperators|CustomClassHolder|class_)"
      R"(|autograd::\w*(Function|Context|list|grad|backward))\b|namespace torch::autograd)"
      R"(|#\s*include\s*[<"]torch/(nn|python|csrc/jit|serialize/\w*archive)\b)");
  const porting::Expression bindings(R"((?i:pybind|python\.h)|\bpy::|\bPy[A-Z_]|\bPY_)");
  std::multimap<std::string, std::string> paths_by_name;
  for (const auto& [path, file] : sources) {
    if (has(file.kinds(), "c++")) paths_by_name.emplace(file_name(path), path);
  }
  std::string list;
  for (const auto& [path, file] : sources) {
    if (file.is_aside() || compiled_file({"./" + path}).empty()) continue;
    const auto code = reachable_code(sources, path, paths_by_name);
    if (heavy_include.occurs_in(code) && !front_end.occurs_in(code))
      list += fmt::format("{} {}\n", bindings.occurs_in(code) ? "bindings" : "tensors",
                          join_path(copy, path));
  }
  TRY(write_headers(folder));
  return os::save_file(list_path(folder), list);
}

std::string light_headers_for(const std::string& file, const std::string& folder) {
  const auto list = os::live_reader().text(list_path(folder));
  const auto path = os::absolute_path(file);
  for (const auto line : lines(list)) {
    if (after(line, " ") == path) return fmt::format("{}/light/{}", folder, before(line, " "));
  }
  return "";
}

Result<Strings> give_full_headers(std::string_view output, const std::string& folder) {
  // ninja repeats a failed command on the next line, and make names its object.
  std::string failed;
  bool is_command = false;
  for (const auto line : lines(output)) {
    if (is_command || contains(line, ": *** [")) failed += line;
    is_command = line.starts_with("FAILED: ");
  }
  // Without ninja, setuptools prints each command and stops at the first that fails.
  if (failed.empty() && !contains(output, "\n[1/")) failed = output;
  const auto list = os::live_reader().text(list_path(folder));
  std::string kept;
  Strings taken;
  for (const auto line : lines(list)) {
    if (contains(failed, file_name(line))) {
      taken.push_back(file_name(line));
    } else {
      kept += fmt::format("{}\n", line);
    }
  }
  if (!taken.empty()) TRY(os::save_file(list_path(folder), kept));
  return taken;
}

}  // namespace cudamedic::build
