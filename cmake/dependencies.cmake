include(FetchContent)

# Provides PACKAGE::PACKAGE: a parent project's, the system's, or else the headers of a pinned release.
# A download's own CMake files aren't run, and its target is local to husk's folder, so it adds no option,
# target or install rule to a parent project, which stays free to fetch another version.
macro(husk_require package minimum repository tag)
  if(NOT TARGET ${package}::${package})
    find_package(${package} ${minimum} QUIET)
  endif()
  if(NOT TARGET ${package}::${package})
    string(TOLOWER husk_${package} husk_content)
    message(STATUS "husk: ${package} ${minimum} or newer isn't installed, so fetching ${repository} ${tag}")
    FetchContent_Declare(${husk_content} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                         GIT_SHALLOW ON SOURCE_SUBDIR include)
    FetchContent_MakeAvailable(${husk_content})
    add_library(${package}::${package} INTERFACE IMPORTED)
    target_include_directories(${package}::${package} INTERFACE ${${husk_content}_SOURCE_DIR}/include)
    set(${husk_content}_fetched ON)
  endif()
endmacro()

find_package(Threads REQUIRED)
husk_require(fmt 8.1 fmtlib/fmt 10.2.1)
if(husk_fmt_fetched)
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY=1)
endif()
# A wheel is installed where there may be no fmt.
set(husk_fmt_target fmt::fmt)
if(SKBUILD AND NOT husk_fmt_fetched)
  set(husk_fmt_target fmt::fmt-header-only)
endif()
husk_require(nlohmann_json 3.10 nlohmann/json v3.11.3)
if(HUSK_BUILD_CLI)
  husk_require(CLI11 2.1 CLIUtils/CLI11 v2.4.2)
  if(NOT TARGET Boost::headers)
    find_package(Boost 1.74 QUIET CONFIG)
  endif()
  # As husk_require(), but from an archive: Boost's headers are spread over some 150 repositories.
  if(NOT TARGET Boost::headers)
    message(STATUS "husk: Boost 1.74 or newer isn't installed, so fetching boostorg/boost 1.86.0")
    if(POLICY CMP0135)
      cmake_policy(SET CMP0135 NEW)
    endif()
    FetchContent_Declare(
      husk_boost SOURCE_SUBDIR boost
      URL https://github.com/boostorg/boost/releases/download/boost-1.86.0/boost-1.86.0-b2-nodocs.tar.xz
      URL_HASH SHA256=a4d99d032ab74c9c5e76eddcecc4489134282245fffa7e079c5804b92b45f51d)
    FetchContent_MakeAvailable(husk_boost)
    add_library(Boost::headers INTERFACE IMPORTED)
    target_include_directories(Boost::headers INTERFACE ${husk_boost_SOURCE_DIR})
  endif()
endif()
if(HUSK_BUILD_TESTS)
  find_package(Catch2 REQUIRED)
endif()
