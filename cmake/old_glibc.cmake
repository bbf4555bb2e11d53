# A toolchain file for the release binary. CUDAMEDIC_TOOLCHAIN is the folder that
# scripts/dist/toolchain.sh prints, which is named after the architecture.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CUDAMEDIC_TOOLCHAIN)
cmake_path(GET CUDAMEDIC_TOOLCHAIN FILENAME architecture)
set(prefix ${CUDAMEDIC_TOOLCHAIN}/compiler/bin/${architecture}-conda-linux-gnu)
set(libraries ${CUDAMEDIC_TOOLCHAIN}/libraries)

set(CMAKE_C_COMPILER ${prefix}-gcc)
set(CMAKE_CXX_COMPILER ${prefix}-g++)
set(CMAKE_C_FLAGS_INIT "-ffunction-sections -fdata-sections -fstack-protector-strong -D_FORTIFY_SOURCE=2 -fPIE")
# Debian keeps OpenSSL's configuration headers apart, by architecture.
string(APPEND CMAKE_C_FLAGS_INIT " -idirafter ${libraries}/usr/include/${architecture}-linux-gnu")
# gcc 14 warns falsely about fmt 9's big integers.
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -Wno-array-bounds")
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "-specs=${CUDAMEDIC_TOOLCHAIN}/specs -pie -static-libstdc++ -static-libgcc -Wl,--gc-sections,-z,relro,-z,now")
set(CMAKE_SKIP_RPATH ON)

set(CMAKE_FIND_ROOT_PATH ${libraries})
set(CMAKE_PREFIX_PATH /usr/lib/${architecture}-linux-gnu/cmake /usr/share/cmake)
set(CMAKE_INCLUDE_PATH /usr/include/${architecture}-linux-gnu)
set(CMAKE_LIBRARY_PATH /usr/lib/${architecture}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/usr/lib/${architecture}-linux-gnu/pkgconfig)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${libraries})

if(NOT architecture STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${architecture})
  find_program(QEMU qemu-${architecture}-static REQUIRED)
  set(CMAKE_CROSSCOMPILING_EMULATOR
    ${QEMU} -L ${CUDAMEDIC_TOOLCHAIN}/compiler/${architecture}-conda-linux-gnu/sysroot)
endif()
