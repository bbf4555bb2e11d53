# needs: torch-1.4
cmake_minimum_required(VERSION 3.18)
project(sample C CXX)
execute_process(COMMAND python -c "import sysconfig; print(sysconfig.get_path('purelib'), end='')"
  OUTPUT_VARIABLE site)
set(Torch_DIR ${site}/torch/share/cmake/Torch)

# This torch wants two libraries of its own time, and nothing here links with them.
file(WRITE ${CMAKE_BINARY_DIR}/cudnn.h "#define CUDNN_MAJOR 7\n#define CUDNN_MINOR 6\n#define CUDNN_PATCHLEVEL 5\n")
set(CUDNN_INCLUDE_PATH ${CMAKE_BINARY_DIR} CACHE PATH "")
set(CUDNN_LIBRARY_PATH ${site}/torch/lib/libc10.so CACHE PATH "")
set(LIBNVTOOLSEXT ${site}/torch/lib/libc10.so CACHE PATH "")
set(TORCH_CUDA_ARCH_LIST 7.5)

file(CREATE_LINK $ENV{CUDA_HOME} ${CMAKE_BINARY_DIR}/toolkit SYMBOLIC)
set(CUDA_TOOLKIT_ROOT_DIR ${CMAKE_BINARY_DIR}/toolkit CACHE PATH "")
find_package(Torch REQUIRED)
get_target_property(libraries torch INTERFACE_LINK_LIBRARIES)
if(NOT "${CUDA_TOOLKIT_ROOT_DIR}/lib64/libcudart.so" IN_LIST libraries)
  message(FATAL_ERROR "torch links with the runtime of another toolkit: ${libraries}")
endif()
add_library(sample SHARED sample.c)
