add_library(syncer_warnings INTERFACE)
target_compile_options(syncer_warnings INTERFACE
  -Wall -Wextra -Wshadow=local -Wconversion -Wnon-virtual-dtor
  # Designated initializers leave the other members at their defaults on purpose.
  -Wno-missing-field-initializers
  $<$<BOOL:${SYNCER_WERROR}>:-Werror>)

# syncer_module(NAME USES module... LINKS library...) builds src/NAME as syncer_NAME.
# A module sees the headers of the modules it uses and no others, which keeps the layers apart.
function(syncer_module name)
  cmake_parse_arguments(arg "" "" "USES;LINKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(syncer_${name} STATIC ${sources})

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
