find_package(GTest REQUIRED)
include(GoogleTest)

# The stand-in node and the chart repository, which the demo uses too.
add_library(lab STATIC lab/node.cpp lab/publish.cpp)
target_include_directories(lab PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lab PUBLIC syncer_chart syncer_kube syncer_warnings)
add_executable(syncer-lab lab/main.cpp)
target_link_libraries(syncer-lab PRIVATE lab httplib::httplib)
