// The driver alone: start CUDA, copy memory there and back, and launch a kernel given as PTX.

#include <cuda.h>

#include <array>
#include <cstdlib>

#include "checking.hpp"

namespace {

using namespace checking;

// values[i] = values[i] * 3 + i. It is old PTX, which every driver since 2016 compiles.
const char* const kKernel = R"(
.version 5.0
.target sm_30
.address_size 64
.visible .entry scale(.param .u64 values) {
  .reg .b32 %block, %size, %i, %value;
  .reg .b64 %start, %offset, %address;
  ld.param.u64 %start, [values];
  cvta.to.global.u64 %start, %start;
  mov.u32 %block, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mov.u32 %i, %tid.x;
  mad.lo.u32 %i, %block, %size, %i;
  mul.wide.u32 %offset, %i, 4;
  add.u64 %address, %start, %offset;
  ld.global.u32 %value, [%address];
  mad.lo.u32 %value, %value, 3, %i;
  st.global.u32 [%address], %value;
  ret;
}
)";
const unsigned kBlocks = 1024;
const unsigned kThreads = 256;
const std::size_t kValues = std::size_t{kBlocks} * kThreads;

std::string status_name(CUresult status) {
  const char* name = nullptr;
  cuGetErrorName(status, &name);
  if (name != nullptr) return name;
  // The stub answers every call with its own status, this one too.
  return static_cast<int>(status) == 34 ? "CUDA_ERROR_STUB_LIBRARY" : "no name";
}

#define DRIVER(call) require_success(call, #call, status_name)

std::string inspect() {
  int version = 0;
  DRIVER(cuDriverGetVersion(&version));
  require(version > 0, "the library reports no version");
  return "libcuda.so.1 runs CUDA up to " + cuda_version_text(version);
}

std::string describe(CUdevice device) {
  std::array<char, 256> name{};
  int major_part = 0;
  int minor_part = 0;
  std::size_t memory = 0;
  DRIVER(cuDeviceGetName(name.data(), 255, device));
  DRIVER(cuDeviceGetAttribute(&major_part, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  DRIVER(cuDeviceGetAttribute(&minor_part, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  DRIVER(cuDeviceTotalMem(&memory, device));
  return "sm_" + to_string(major_part * 10 + minor_part) + " " + to_string(memory) + " " +
         name.data();
}

void require_equal(const std::string& what, CUdeviceptr memory, const std::vector<unsigned>& cpu) {
  std::vector<unsigned> gpu(kValues);
  DRIVER(cuMemcpyDtoH(gpu.data(), memory, kValues * sizeof(unsigned)));
  const auto odd = std::mismatch(gpu.begin(), gpu.end(), cpu.begin());
  if (odd.first == gpu.end()) return;
  say("fault", "wrong-numbers");
  throw std::runtime_error("wrong numbers " + what + ": number " +
                           to_string(odd.first - gpu.begin()) + " is " + to_string(*odd.first) +
                           ", and the CPU's is " + to_string(*odd.second));
}

void exercise(CUdevice device) {
  CUcontext context = nullptr;
  DRIVER(cuDevicePrimaryCtxRetain(&context, device));
  DRIVER(cuCtxSetCurrent(context));

  std::vector<unsigned> values(kValues);
  for (unsigned at = 0; at < kValues; ++at) values[at] = (at + 1) * 2654435761U;
  CUdeviceptr memory = 0;
  DRIVER(cuMemAlloc(&memory, kValues * sizeof(unsigned)));
  DRIVER(cuMemcpyHtoD(memory, values.data(), kValues * sizeof(unsigned)));
  require_equal("after a copy to the GPU and back", memory, values);

  CUmodule compiled = nullptr;
  CUfunction kernel = nullptr;
  DRIVER(cuModuleLoadData(&compiled, kKernel));
  DRIVER(cuModuleGetFunction(&kernel, compiled, "scale"));
  std::array<void*, 1> arguments{{&memory}};
  DRIVER(
      cuLaunchKernel(kernel, kBlocks, 1, 1, kThreads, 1, 1, 0, nullptr, arguments.data(), nullptr));
  DRIVER(cuCtxSynchronize());
  for (unsigned at = 0; at < kValues; ++at) values[at] = values[at] * 3 + at;
  require_equal("from a kernel", memory, values);
  DRIVER(cuMemFree(memory));
}

std::string work() {
  int count = 0;
  // A kernel from the cache would prove no compiler.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  DRIVER(cuInit(0));
  DRIVER(cuDeviceGetCount(&count));
  require(count > 0, "cuDeviceGetCount found none (CUDA_ERROR_NO_DEVICE)");
  std::vector<CUdevice> devices;
  for (int index = 0; index < count; ++index) {
    devices.push_back(0);
    DRIVER(cuDeviceGet(&devices.back(), index));
    say("gpu", describe(devices.back()));
  }
  std::string busy;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    say("on", "GPU " + to_string(index));
    try {
      exercise(devices[index]);
    } catch (const CallFailure& failure) {
      // Another job has filled it, or has it to itself.
      if ((failure.status != 2 && failure.status != 46) || --count == 0) throw;
      say("busy", to_string(index));
      busy += "; GPU " + to_string(index) + " is busy, and is left out";
    }
  }
  return "a copy and a kernel from PTX are right on " + gpus_text(count) + busy;
}

}  // namespace

int main(int count, char** arguments) { return run(count, arguments, inspect, work); }
