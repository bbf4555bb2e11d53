# Everything here is header-only or linked statically, so the binary needs none of it at run time.
# The exception is libcurl, unless this option is on: distributions ship no libcurl.a that links
# without shared libraries, so the machine's libcurl.so is loaded at the first download.
option(CUDAMEDIC_STATIC_CURL "Link a libcurl.a that needs only OpenSSL, as `make dist` does" OFF)

find_package(fmt 8 QUIET)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp)
if(NOT fmt_FOUND OR NOT CLI11_INCLUDE_DIR)
  # Who comes here through pip has read no README.
  file(READ ${PROJECT_SOURCE_DIR}/scripts/install-dependencies.sh script)
  string(REGEX MATCH "build=\\(([^)]*)" packages "${script}")
  string(REGEX REPLACE "[ \n]+" " " packages "${CMAKE_MATCH_1}")
  message(FATAL_ERROR "Libraries are missing. On Debian or Ubuntu, run this first:\n"
    "  sudo apt-get install ${packages} libcurl4-openssl-dev")
endif()
find_package(nlohmann_json 3.10 REQUIRED)
find_path(EXPECTED_INCLUDE_DIR tl/expected.hpp REQUIRED)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h)
if(NOT TOML_INCLUDE_DIR)
  # Ubuntu 22.04 does not package toml++.
  include(FetchContent)
  FetchContent_Declare(tomlplusplus
    GIT_REPOSITORY https://github.com/marzer/tomlplusplus.git GIT_TAG v3.3.0 GIT_SHALLOW ON)
  FetchContent_MakeAvailable(tomlplusplus)
  set(TOML_INCLUDE_DIR ${tomlplusplus_SOURCE_DIR}/include)
endif()

# Newer releases of RE2 bring Abseil's many archives with them.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(ARCHIVES REQUIRED re2 zlib libarchive libcrypto yaml-0.1)
set(archives)
if(CUDAMEDIC_STATIC_CURL)
  list(APPEND ARCHIVES_STATIC_LIBRARIES curl ssl)
endif()
foreach(name ${ARCHIVES_STATIC_LIBRARIES})
  if(name MATCHES "^(re2|z|absl_.*|icu.*|archive|nettle|lzma|zstd|bz2|crypto|ssl|curl|yaml)$")
    find_library(${name}_ARCHIVE NAMES lib${name}.a ${name} HINTS ${ARCHIVES_LIBRARY_DIRS} REQUIRED)
    list(APPEND archives ${${name}_ARCHIVE})
  endif()
endforeach()

add_library(cudamedic_dependencies INTERFACE)
target_include_directories(cudamedic_dependencies SYSTEM INTERFACE
  ${CLI11_INCLUDE_DIR} ${EXPECTED_INCLUDE_DIR} ${TOML_INCLUDE_DIR} ${CURL_INCLUDE_DIR}
  ${ARCHIVES_INCLUDE_DIRS})
target_link_libraries(cudamedic_dependencies INTERFACE
  fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS}
  -Wl,--start-group ${archives} -Wl,--end-group)
target_compile_definitions(cudamedic_dependencies INTERFACE TOML_ENABLE_FORMATTERS=0
  TOML_MAX_NESTED_VALUES=16 OPENSSL_API_COMPAT=10101
  $<$<BOOL:${CUDAMEDIC_STATIC_CURL}>:CUDAMEDIC_STATIC_CURL>)
