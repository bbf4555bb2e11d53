// The headers in this folder declare the parts of NVIDIA's APIs that programs/ uses, so that those
// programs can be built into cudamedic for stacks that have no compiler or headers.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <stdexcept>
#include <string>

// A function of a library that has been opened, looked up when it is called.
template <typename Signature>
struct Loaded;

template <typename Result, typename... Arguments>
struct Loaded<Result(Arguments...)> {
  const char* symbol;

  Result operator()(Arguments... arguments) const {
    const auto function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, symbol));
    if (function == nullptr) throw std::runtime_error(std::string("undefined symbol: ") + symbol);
    return function(arguments...);
  }
};

#define LOADED_AS(name, symbol, ...) constexpr Loaded<__VA_ARGS__> name = {#symbol}
#define LOADED(name, ...) LOADED_AS(name, name, __VA_ARGS__)
