// What the programs share. Each prints "key: value" lines, and last "ok: ..." or "failed: ...".
// They are C++11, so that the compilers of old toolkits accept them.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace checking {

using Floats = std::vector<float>;
using std::to_string;

inline void say(const std::string& key, const std::string& value) {
  std::printf("%s: %s\n", key.c_str(), value.c_str());
  std::fflush(stdout);
}

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

struct CallFailure : std::runtime_error {
  CallFailure(int number, const std::string& text) : std::runtime_error(text), status(number) {}

  int status;
};

// `name_of` is the library's own function for naming a status.
template <typename Status, typename Namer>
void require_success(Status status, const std::string& call, Namer name_of) {
  if (static_cast<int>(status) == 0) return;
  throw CallFailure(static_cast<int>(status), call.substr(0, call.find('(')) + " returned " +
                                                  to_string(static_cast<int>(status)) + " (" +
                                                  name_of(status) + ")");
}

#define CUDA(call) checking::require_success(call, #call, cudaGetErrorName)

inline std::string short_number(double value) {
  std::string text(32, '\0');
  text.resize(static_cast<std::size_t>(std::snprintf(&text.front(), text.size(), "%.2g", value)));
  return text;
}

// Each number may be off by `tolerance` times the largest that the CPU found.
inline void require_close(const std::string& what, const Floats& gpu, const Floats& cpu,
                          float tolerance) {
  float largest = 0;
  for (const float value : cpu) largest = std::max(largest, std::fabs(value));
  for (std::size_t at = 0; at < cpu.size(); ++at) {
    if (std::fabs(gpu.at(at) - cpu[at]) <= tolerance * largest) continue;
    say("fault", "wrong-numbers");
    throw std::runtime_error("wrong numbers in " + what + ": number " + to_string(at) + " is " +
                             to_string(gpu[at]) + ", and the CPU's is " + to_string(cpu[at]));
  }
}

// Multiples of 1/8 below 2, which stay exact in the short floats of tensor cores.
inline Floats pattern(std::size_t count, std::size_t stride) {
  Floats values(count);
  for (std::size_t at = 0; at < count; ++at)
    values[at] = (static_cast<float>(at * stride % 29) - 14) / 8;
  return values;
}

// An array in the current GPU's memory.
class DeviceArray {
 public:
  explicit DeviceArray(const Floats& values) : count_(values.size()) {
    CUDA(cudaMalloc(&memory_, count_ * sizeof(float)));
    CUDA(cudaMemcpy(memory_, values.data(), count_ * sizeof(float), cudaMemcpyHostToDevice));
    // A small copy may return before it has arrived, and libraries have streams of their own.
    CUDA(cudaDeviceSynchronize());
  }
  explicit DeviceArray(std::size_t count) : DeviceArray(Floats(count)) {}
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray(DeviceArray&&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  DeviceArray& operator=(DeviceArray&&) = delete;
  ~DeviceArray() { cudaFree(memory_); }

  float* get() const { return static_cast<float*>(memory_); }

  Floats read() const {
    Floats values(count_);
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaMemcpy(values.data(), memory_, count_ * sizeof(float), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  std::size_t count_;
  void* memory_ = nullptr;
};

inline std::string gpus_text(int count) {
  return count == 1 ? "1 GPU" : to_string(count) + " GPUs";
}

// Gives "2 GPUs".
template <typename Work>
std::string on_every_gpu(Work work) {
  int count = 0;
  CUDA(cudaGetDeviceCount(&count));
  require(count > 0, "no CUDA-capable device is detected");
  for (int gpu = 0; gpu < count; ++gpu) {
    say("on", "GPU " + to_string(gpu));
    CUDA(cudaSetDevice(gpu));
    work();
  }
  return gpus_text(count);
}

// Libraries count as major * 1000 + minor * 100 + patch, until that would be ambiguous.
inline std::string version_text(int number) {
  const int unit = number >= 10000 ? 10000 : 1000;
  return to_string(number / unit) + "." + to_string(number % unit / 100) + "." +
         to_string(number % 100);
}

// The CUDA runtime and the driver count as major * 1000 + minor * 10.
inline std::string cuda_version_text(int number) {
  return to_string(number / 1000) + "." + to_string(number % 1000 / 10);
}

// A header of zero stands for none.
inline std::string require_one_version(const std::string& title, int header, int library) {
  if (header != 0 && header != library) say("fault", "header-mismatch");
  require(header == 0 || header == library, title + "'s header is " + version_text(header) +
                                                ", but the library is " + version_text(library));
  return title + " " + version_text(library) + (header == 0 ? "" : ", as its header says");
}

// With --no-gpu it calls `inspect`, and else `work`. Each says what it has proved.
inline int run(int count, char** arguments, std::string (*inspect)(), std::string (*work)()) {
  try {
    say("ok", count > 1 && std::string(arguments[1]) == "--no-gpu" ? inspect() : work());
    return 0;
  } catch (const std::exception& error) {
    if (const auto* call = dynamic_cast<const CallFailure*>(&error))
      say("status", to_string(call->status));
    say("failed", error.what());
    return 1;
  }
}

}  // namespace checking
