# The program and its agent skill, with the man page and the completions that it writes of itself.

include(GNUInstallDirs)
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  set(CMAKE_INSTALL_DATADIR ${SKBUILD_DATA_DIR}/share)
endif()
install(TARGETS cudamedic DESTINATION ${CMAKE_INSTALL_BINDIR})
install(DIRECTORY integrations/skills DESTINATION ${CMAKE_INSTALL_DATADIR}/cudamedic)

function(install_output_of arguments path)
  set(file ${PROJECT_BINARY_DIR}/share/${path})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  # Without the builder's own tables.
  add_custom_command(TARGET cudamedic POST_BUILD
    COMMAND env -i ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:cudamedic> ${arguments} > ${file})
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()

if(NOT CUDAMEDIC_SANITIZE AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  install_output_of(man man/man1/cudamedic.1)
  install_output_of("completion;bash" bash-completion/completions/cudamedic)
  install_output_of("completion;zsh" zsh/site-functions/_cudamedic)
  install_output_of("completion;fish" fish/vendor_completions.d/cudamedic.fish)
endif()
