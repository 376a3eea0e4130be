add_library(syncer_warnings INTERFACE)
target_compile_options(syncer_warnings INTERFACE
  -Wall -Wextra -Wshadow=local -Wconversion -Wnon-virtual-dtor
  # Designated initializers leave the other members at their defaults on purpose.
  -Wno-missing-field-initializers
  $<$<BOOL:${SYNCER_WERROR}>:-Werror>)

# Sanitizer builds are mostly made from nothing, and much of that time goes to reading this header.
if(SYNCER_SANITIZERS AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(syncer_precompiled OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(syncer_precompiled PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
  target_precompile_headers(syncer_precompiled PRIVATE <chrono> <expected> <future> <nlohmann/json.hpp> <set>)
endif()

function(syncer_precompile target)
  if(TARGET syncer_precompiled)
    target_precompile_headers(${target} REUSE_FROM syncer_precompiled)
  endif()
endfunction()

# syncer_module(NAME USES module... LINKS library...) builds src/NAME as syncer_NAME.
# A module sees the headers of the modules it uses and no others, which keeps the layers apart.
function(syncer_module name)
  cmake_parse_arguments(arg "" "" "USES;LINKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(syncer_${name} STATIC ${sources})
  syncer_precompile(syncer_${name})

  set(view ${PROJECT_BINARY_DIR}/headers/${name})
  file(MAKE_DIRECTORY ${view}/syncer)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/syncer/${name} ${view}/syncer/${name} SYMBOLIC)
  target_include_directories(syncer_${name} PUBLIC ${view})

  list(TRANSFORM arg_USES PREPEND syncer_)
  target_link_libraries(syncer_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS} syncer_warnings)
endfunction()

# syncer_embed(MODULE NAME FILE...) defines syncer::embedded::NAME() in a module.
function(syncer_embed module name)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(OUTPUT ${name}.cpp DEPENDS ${ARGN} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -D NAME=${name} -D "FILES=${ARGN}" -D OUTPUT=${name}.cpp -P ${script})
  target_sources(syncer_${module} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()
