# Writes the source file that defines built_in_signatures(), and appends it to the list `output`.
# A cross build runs the generator through CMAKE_CROSSCOMPILING_EMULATOR.
function(signature_index output)
  add_executable(index_signatures ${PROJECT_SOURCE_DIR}/cmake/index_signatures.cpp)
  target_include_directories(index_signatures SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
  target_compile_options(index_signatures PRIVATE -O0)

  set(data ${PROJECT_SOURCE_DIR}/data)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${data}/signatures/*.toml)
  set(source ${PROJECT_BINARY_DIR}/built_in_signatures.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND index_signatures ${source} ${data}/ ${files}
    DEPENDS index_signatures ${files}
    COMMENT "Indexing the signatures" VERBATIM)
  set(${output} ${${output}} ${source} PARENT_SCOPE)
endfunction()
