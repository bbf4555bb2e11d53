# Writes the files below `folder` into a source file as strings, and appends that file to the list
# `output`. It defines `function`, which `header` declares. Names lose the ending .toml.
function(embed_files output folder header function)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*)
  list(FILTER files INCLUDE REGEX "\\.(toml|txt|cpp|hpp|cu|py|lua|css)$")
  list(FILTER files EXCLUDE REGEX "/data/(components|signatures)/[^/]+$")  # index_data() takes these.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file ${files})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/${folder} ${file})
    string(REGEX REPLACE "\\.toml$" "" name ${name})
    file(READ ${file} text)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/embedded_${folder}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded_files.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  set(${output} ${${output}} ${source} PARENT_SCOPE)
endfunction()
