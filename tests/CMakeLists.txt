file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
list(APPEND sources ../cli/wording.cpp faults/stand_in.cpp fuzz/cells.cpp fuzz/diffs.cpp fuzz/files.cpp fuzz/frames.cpp
                    fuzz/jobs.cpp fuzz/observations.cpp fuzz/traces.cpp)

set(HUSK_TEST_TAG "" CACHE STRING "Build only the test files that have this tag, and not the husk command")
if(HUSK_TEST_TAG)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} tagged REGEX "\\[${HUSK_TEST_TAG}\\]")
    if(source MATCHES "_test.cpp$" AND NOT tagged)
      list(REMOVE_ITEM sources ${source})
    endif()
  endforeach()
endif()

add_executable(husk_tests ${sources})
if(NOT HUSK_TEST_TAG)
  add_dependencies(husk_tests husk_cli)
endif()
target_include_directories(husk_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(husk_tests PRIVATE husk_front_ends husk::husk husk::audit fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(husk_tests PRIVATE HUSK_CLI="$<TARGET_FILE:husk_cli>" HUSK_ROOT="${PROJECT_SOURCE_DIR}")
# The tests spend their time in containers, so optimising them would only slow the build.
target_compile_options(husk_tests PRIVATE -O0)
target_precompile_headers(husk_tests PRIVATE support/catch.hpp <filesystem> <thread> <fmt/format.h>)

if(Catch2_VERSION VERSION_LESS 3)
  add_library(husk_test_main OBJECT catch2_main.cpp)
  target_compile_features(husk_test_main PRIVATE cxx_std_20)
  target_compile_options(husk_test_main PRIVATE -O0)
  target_link_libraries(husk_test_main PUBLIC Catch2::Catch2)
  target_link_libraries(husk_tests PRIVATE husk_test_main)
else()
  target_link_libraries(husk_tests PRIVATE Catch2::Catch2WithMain)
endif()

add_subdirectory(bench)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(soak)

# Only for the linter's database: ./dev package builds it as a project of its own.
add_library(husk_consumer OBJECT EXCLUDE_FROM_ALL package/consumer/main.cpp package/consumer/audit.cpp)
target_link_libraries(husk_consumer PRIVATE husk::audit)

include(Catch)
catch_discover_tests(husk_tests TEST_SPEC "~[engine]" PROPERTIES LABELS unit TIMEOUT 120)
catch_discover_tests(husk_tests TEST_SPEC "[engine]~[cluster]" PROPERTIES LABELS engine TIMEOUT 300)
