# Applies the project's install rules to a syncer that is already built: SYNCER_BINARY.
cmake_minimum_required(VERSION 3.28)
project(syncer LANGUAGES NONE)

add_executable(syncer IMPORTED)
set_target_properties(syncer PROPERTIES IMPORTED_LOCATION "${SYNCER_BINARY}")

# With no compiler, GNUInstallDirs cannot find these out.
set(CMAKE_SIZEOF_VOID_P 8)
set(CMAKE_INSTALL_LIBDIR lib)
include(../../../cmake/Install.cmake)
