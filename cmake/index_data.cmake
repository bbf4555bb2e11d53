# Writes the source file that defines catalog/built_in_data.hpp's tables, and appends it to the list `output`.
# A cross build runs the generator through CMAKE_CROSSCOMPILING_EMULATOR.
function(index_data output)
  add_executable(index_data ${PROJECT_SOURCE_DIR}/cmake/index_data.cpp)
  target_include_directories(index_data SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
  target_compile_options(index_data PRIVATE -O0)

  set(data ${PROJECT_SOURCE_DIR}/data)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${data}/signatures/*.toml ${data}/components/*.toml)
  set(source ${PROJECT_BINARY_DIR}/built_in_data.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND index_data ${source} ${data}/ ${files}
    DEPENDS index_data ${files}
    COMMENT "Indexing the signatures and the components" VERBATIM)
  set(${output} ${${output}} ${source} PARENT_SCOPE)
endfunction()
