# Everything that `cmake --install` installs. The tarball, the .deb and the image start from this.
include(GNUInstallDirs)

set(SYNCER_SYSTEMD_UNIT_DIR lib/systemd/system CACHE STRING "Where the systemd units go")
set(SYNCER_SYSUSERS_DIR lib/sysusers.d CACHE STRING "Where the description of the units' user goes")

# install_printed(FILE ARGUMENT...) installs what syncer prints for these arguments as FILE.
# syncer runs at install time, so building its target alone is enough.
function(install_printed file)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file PARENT_PATH destination)
  set(output "${PROJECT_BINARY_DIR}/printed/${name}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/printed")
  # The file is removed first, because an earlier `sudo cmake --install` may own it.
  install(CODE "
    file(REMOVE [[${output}]])
    set(emulator [[${CMAKE_CROSSCOMPILING_EMULATOR}]])
    execute_process(COMMAND \${emulator} [[$<TARGET_FILE:syncer>]] ${ARGN}
      OUTPUT_FILE [[${output}]] COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${output}" DESTINATION "${destination}")
endfunction()

block()
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH top)
  set(data ${CMAKE_INSTALL_DATADIR})
  set(units ${top}/packaging/systemd)

  get_target_property(prebuilt syncer IMPORTED)
  if(prebuilt)
    install(PROGRAMS $<TARGET_FILE:syncer> TYPE BIN RENAME syncer)
  else()
    install(TARGETS syncer)
  endif()

  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(WARNING "With no CMAKE_CROSSCOMPILING_EMULATOR, there is no man page and no completion")
  else()
    install_printed(${CMAKE_INSTALL_MANDIR}/man1/syncer.1 manual)
    install_printed(${data}/bash-completion/completions/syncer completion bash)
    install_printed(${data}/zsh/site-functions/_syncer completion zsh)
    install_printed(${data}/fish/vendor_completions.d/syncer.fish completion fish)
  endif()

  install(DIRECTORY ${top}/schemas DESTINATION ${data}/syncer)
  install(FILES ${top}/packaging/THIRD-PARTY.md ${units}/syncer.env TYPE DOC)
  install(FILES ${units}/syncer.service ${units}/syncer-sync.service ${units}/syncer-sync.timer
    DESTINATION ${SYNCER_SYSTEMD_UNIT_DIR})
  install(FILES ${units}/sysusers.conf DESTINATION ${SYNCER_SYSUSERS_DIR} RENAME syncer.conf)
endblock()
