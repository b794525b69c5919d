cmake_minimum_required(VERSION 3.22)
project(husk VERSION 0.1.0 DESCRIPTION "Runs untrusted Python in a hardened container" LANGUAGES CXX)

option(HUSK_BUILD_CLI "Build the husk command" ${PROJECT_IS_TOP_LEVEL})
option(HUSK_BUILD_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
option(HUSK_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${HUSK_WERROR}>:-Werror>)
  # GCC 12 reports impossible overlaps inside std::string (GCC bug 105329).
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

add_subdirectory(src)
if(HUSK_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(HUSK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
