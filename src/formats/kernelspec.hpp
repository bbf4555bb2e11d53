#pragma once

#include <map>

#include "util/result.hpp"
#include "util/text.hpp"

namespace cudamedic::formats {

// A Jupyter kernel's kernel.json.
struct Kernelspec {
  Strings arguments;
  std::map<std::string, std::string> variables;  // With ${NAME} still in them.
};

Result<Kernelspec> read_kernelspec(std::string_view bytes);
// `text`, which was read before, with these arguments and variables, and all else as it was.
std::string edited_kernelspec(std::string_view bytes, const Kernelspec& spec);

// As Python's string.Template does, which leaves unknown names alone.
std::string expand_template(std::string_view value,
                            const std::map<std::string, std::string>& variables);

}  // namespace cudamedic::formats
