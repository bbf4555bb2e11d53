# needs: torch-1.4
cmake_minimum_required(VERSION 3.18)
project(sample C CXX CUDA)
execute_process(COMMAND python -c "import sysconfig; print(sysconfig.get_path('purelib'), end='')"
  OUTPUT_VARIABLE site)
set(Torch_DIR ${site}/torch/share/cmake/Torch)

# This torch wants two libraries of its own time, and nothing here links with them.
file(WRITE ${CMAKE_BINARY_DIR}/cudnn.h "#define CUDNN_MAJOR 7\n#define CUDNN_MINOR 6\n#define CUDNN_PATCHLEVEL 5\n")
set(CUDNN_INCLUDE_PATH ${CMAKE_BINARY_DIR} CACHE PATH "")
set(CUDNN_LIBRARY_PATH ${site}/torch/lib/libc10.so CACHE PATH "")
set(LIBNVTOOLSEXT ${site}/torch/lib/libc10.so CACHE PATH "")
set(TORCH_CUDA_ARCH_LIST 7.5)

# As with an nvcc before 10.2, or a CMake before 3.17.
string(REPLACE -forward-unknown-to-host-compiler "" CMAKE_CUDA_COMPILE_OBJECT "${CMAKE_CUDA_COMPILE_OBJECT}")

# For gcc, this torch happens to overwrite the flags.
set(CMAKE_CXX_COMPILER_ID Other)
find_package(Torch REQUIRED)
add_library(kernel OBJECT kernel.cu)
target_link_libraries(kernel PRIVATE torch)
add_library(sample SHARED $<TARGET_OBJECTS:kernel>)
set_target_properties(kernel PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_ARCHITECTURES 86)
set_target_properties(sample PROPERTIES CUDA_ARCHITECTURES 86)
