#pragma once

// Which part of the stack a file or a symbol belongs to.

#include "catalog/catalog.hpp"

namespace cudamedic::inline catalog {

// Null for a file from outside the CUDA stack.
const Component* library_of_file(const Catalog& catalog, std::string_view name);
const Component* library_of_symbol(const Catalog& catalog, std::string_view symbol);
const Component* library_named(const Catalog& catalog, std::string_view name);

// The library's soname in that CUDA version; empty when it has none there.
std::string soname_in(const Component& library, const Version& cuda);
// The CUDA major version that a soname implies; unknown when several share it.
Version cuda_of_soname(const Catalog& catalog, std::string_view name);
// What follows ".so." in a file name.
Version version_in_name(std::string_view name);

bool is_torch_library(std::string_view name);
bool is_torch_symbol(std::string_view symbol);
// Whether a mangled name involves std::string, and so depends on the C++ ABI.
bool takes_string(std::string_view symbol);
// glibc's and gcc's own libraries.
bool is_runtime_library(std::string_view name);

// Neither CUDA's nor torch's, nor one of those.
bool is_unrelated_library(const Catalog& catalog, std::string_view name);

}  // namespace cudamedic::inline catalog
