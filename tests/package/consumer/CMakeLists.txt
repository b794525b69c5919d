# A user's project, which ./dev package builds outside the checkout, once for each WAY of getting husk.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(WAY STREQUAL "find_package")
  find_package(husk ${VERSION} REQUIRED)
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${SOURCE} husk)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(husk GIT_REPOSITORY ${SOURCE} GIT_TAG main)
  FetchContent_MakeAvailable(husk)
endif()

foreach(target husk_cli husk_tests)
  if(TARGET ${target})
    message(FATAL_ERROR "husk added ${target} to a project that didn't ask for it")
  endif()
endforeach()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE husk::husk)

# As a subproject, husk::audit would take as long to build as all the rest.
if(WAY STREQUAL "find_package")
  add_executable(auditor audit.cpp)
  target_link_libraries(auditor PRIVATE husk::audit)
endif()

# Links only if husk's code is position-independent.
add_library(plug_in MODULE main.cpp)
target_link_libraries(plug_in PRIVATE husk::husk)
