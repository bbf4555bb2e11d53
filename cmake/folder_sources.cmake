# Appends the sources below the folders that follow `name` to the list `output`, as one unit unless
# CUDAMEDIC_UNITY is off. The folders then share the parsing of headers and the instances of
# templates, which are most of the time of the build and the lint.
# Clang's analyzer looks into included sources only when the unit is named UnifiedSource.
function(folder_sources output name)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  if(CUDAMEDIC_UNITY)
    list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"  // NOLINT(*-suspicious-include)\n")
    list(JOIN sources "" includes)
    set(sources ${PROJECT_BINARY_DIR}/units/UnifiedSource-${name}.cpp)
    file(CONFIGURE OUTPUT ${sources} CONTENT "${includes}" @ONLY)
  endif()
  set(${output} ${${output}} ${sources} PARENT_SCOPE)
endfunction()
