#pragma once

#include "formats/fields.hpp"
#include "util/result.hpp"

namespace cudamedic::formats {

// A Jupyter kernel's kernel.json.
struct Kernelspec {
  Strings arguments;
  std::map<std::string, std::string> variables;  // With ${NAME} still in them.
};

Result<Kernelspec> read_kernelspec(std::string_view bytes);
// `bytes`, which must be a valid kernelspec, with its arguments and variables replaced by `spec`'s.
std::string edited_kernelspec(std::string_view bytes, const Kernelspec& spec);

}  // namespace cudamedic::formats
