find_package(GTest REQUIRED)
include(GoogleTest)

# The stand-in node and the chart repository, which the demo uses too.
add_library(lab STATIC lab/controllers.cpp lab/node.cpp lab/pod_states.cpp lab/publish.cpp)
target_include_directories(lab PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lab PUBLIC syncer_chart syncer_kube syncer_warnings)
add_executable(syncer-lab lab/main.cpp)
target_link_libraries(syncer-lab PRIVATE lab httplib::httplib)

# Some of the parsers are private to their modules.
add_library(fuzz_targets STATIC fuzz/targets.cpp)
target_include_directories(fuzz_targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_targets PUBLIC syncer_state syncer_warnings)
add_executable(syncer-fuzz EXCLUDE_FROM_ALL fuzz/main.cpp)
target_link_libraries(syncer-fuzz PRIVATE fuzz_targets -fsanitize=fuzzer)

file(GLOB kit_sources CONFIGURE_DEPENDS kit/*.cpp)
add_library(kit STATIC ${kit_sources})
target_link_libraries(kit PUBLIC lab syncer_agent GTest::gmock PRIVATE httplib::httplib)
# Optimising tests costs more time than it saves.
target_compile_options(kit PUBLIC -O0)
set_source_files_properties(kit/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# add_suite(NAME PROPERTY...) builds the tests in tests/NAME.
function(add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}-tests ${sources})
  target_link_libraries(${name}-tests PRIVATE kit GTest::gmock_main)
  add_dependencies(${name}-tests syncer syncer-lab)
  gtest_discover_tests(${name}-tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES ${ARGN})
endfunction()

add_suite(unit TIMEOUT 120)
target_link_libraries(unit-tests PRIVATE fuzz_targets)
add_suite(e2e TIMEOUT 600 FIXTURES_REQUIRED control_planes)

add_library(sanitizer_options OBJECT sanitizer_options.cpp)
target_compile_definitions(sanitizer_options PRIVATE "REPORTS=\"${PROJECT_BINARY_DIR}/sanitizer-report\"")
if(SYNCER_SANITIZERS)
  foreach(program syncer syncer-lab unit-tests e2e-tests)
    target_link_libraries(${program} PRIVATE sanitizer_options)
  endforeach()
endif()

set(control_plane ${PROJECT_SOURCE_DIR}/scripts/lib/control-plane)
foreach(name first second)
  set(directory ${PROJECT_BINARY_DIR}/lab/${name})
  add_test(NAME ControlPlane.Start.${name} COMMAND ${control_plane} up ${directory} $<TARGET_FILE:syncer-lab>)
  add_test(NAME ControlPlane.Stop.${name} COMMAND ${control_plane} down ${directory})
  set_tests_properties(ControlPlane.Start.${name} PROPERTIES FIXTURES_SETUP control_planes)
  set_tests_properties(ControlPlane.Stop.${name} PROPERTIES FIXTURES_CLEANUP control_planes)
endforeach()

add_test(NAME Layers.DecidingAndDiffingCallNothingThatDoesIo
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/purity ${CMAKE_NM} ${PROJECT_BINARY_DIR}/src)
add_test(NAME Packaging.GitHubAction COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/action.sh ${PROJECT_BINARY_DIR})
add_test(NAME Demo.FollowsACommit COMMAND ${PROJECT_SOURCE_DIR}/scripts/demo)
set_tests_properties(Demo.FollowsACommit PROPERTIES TIMEOUT 600 ENVIRONMENT SYNCER_DEMO_BIN=${PROJECT_BINARY_DIR})
add_test(NAME Sources.EndToEnd COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sources/run ${PROJECT_BINARY_DIR})
set_tests_properties(Sources.EndToEnd PROPERTIES TIMEOUT 600)

foreach(name install package image chart)
  add_test(NAME Packaging.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/${name}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(Packaging.${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endforeach()
add_test(NAME Page.InChromium COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/page/run ${PROJECT_BINARY_DIR})
set_tests_properties(Page.InChromium PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
add_test(NAME Compatibility.WithEachRelease COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compat/run ${PROJECT_BINARY_DIR})
set_tests_properties(Compatibility.WithEachRelease PROPERTIES TIMEOUT 600)
foreach(kind diagnosis fail_fast watching)
  add_test(NAME Health.${kind} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/health/run ${PROJECT_BINARY_DIR} -p test_${kind}.py)
  set_tests_properties(Health.${kind} PROPERTIES TIMEOUT 600 FIXTURES_REQUIRED control_planes)
endforeach()
# An emulated machine beside other work can be too slow even to start.
add_test(NAME RealNode.Short COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/node/run ${PROJECT_BINARY_DIR} -p test_short.py)
set_tests_properties(RealNode.Short PROPERTIES TIMEOUT 1500 RUN_SERIAL ON SKIP_RETURN_CODE 77 COST -1)
foreach(kind absence data drift holds order pace plan secrets stuck success)
  add_test(NAME Harm.${kind} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/harm/run ${PROJECT_BINARY_DIR} -p test_${kind}.py)
  set_tests_properties(Harm.${kind} PROPERTIES TIMEOUT 600 FIXTURES_REQUIRED control_planes)
endforeach()
set_tests_properties(Packaging.package Packaging.chart Page.InChromium Compatibility.WithEachRelease PROPERTIES FIXTURES_REQUIRED control_planes)

add_test(NAME Chaos.Checks COMMAND python3 -m unittest discover -s tests/tools WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME Chaos.Short COMMAND ${PROJECT_SOURCE_DIR}/scripts/chaos --bin ${PROJECT_BINARY_DIR} --faults 17 --releases 6 --seed 1)
set_tests_properties(Chaos.Short PROPERTIES TIMEOUT 900 COST 1000)

set(properties ${PROJECT_SOURCE_DIR}/scripts/properties --bin ${PROJECT_BINARY_DIR} --seed 1)
add_test(NAME Properties.Charts COMMAND ${properties} charts --cases 40)
add_test(NAME Properties.Recovery COMMAND ${properties} recovery --cases 6)
add_test(NAME Properties.Plan COMMAND ${properties} plan --cases 12)
set_tests_properties(Properties.Charts Properties.Recovery Properties.Plan PROPERTIES TIMEOUT 600)
