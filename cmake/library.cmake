if(HUSK_INSTALL)
  include(GNUInstallDirs)
endif()

# Whether a program that links the installed libraries has to link fmt too.
if(BUILD_SHARED_LIBS OR husk_fmt_fetched)
  set(husk_passes_on_fmt OFF)
else()
  set(husk_passes_on_fmt ON)
endif()
# fmt's symbols carry its major version. A parent project's own fmt has no version to go by.
if(husk_passes_on_fmt AND fmt_VERSION)
  math(EXPR husk_fmt_end "${fmt_VERSION_MAJOR} + 1")
  set(husk_fmt_range "${fmt_VERSION_MAJOR}...<${husk_fmt_end}")
endif()

# What an installed program or library calls its own folder.
if(APPLE)
  set(husk_origin @loader_path)
else()
  set(husk_origin $ORIGIN)
endif()

# husk_optimise(TARGET LEVEL) lowers a release build's -O3, which doubles the time to compile code that mostly
# waits for containers. A parent project's or a packager's build type keeps its own level.
function(husk_optimise target level)
  if(PROJECT_IS_TOP_LEVEL)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O${level}>)
  endif()
endfunction()

# husk_set_up(TARGET) is for all that is compiled from src/.
function(husk_set_up target)
  if(NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
    # So that the static library can go into a plug-in or a Python extension.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  husk_optimise(${target} 1)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                       PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads)
  if(husk_passes_on_fmt)
    target_link_libraries(${target} PRIVATE ${husk_fmt_target})
  else()
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:fmt::fmt>)
  endif()

  # Most of a file's time goes on the headers and their templates, so a folder's files are compiled as one.
  if(HUSK_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME folder)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
    endforeach()
  endif()
endfunction()

# husk_add_library(TARGET NAME SOURCE...) makes a library that is husk::NAME both here and once installed.
# Its pkg-config module is TARGET with - for _. Each library but husk itself is built on husk::husk.
function(husk_add_library target name)
  add_library(${target} ${ARGN})
  add_library(husk::${name} ALIAS ${target})
  husk_set_up(${target})
  # Before 1.0, each minor version may break the ABI.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(BUILD_SHARED_LIBS AND NOT APPLE)
    target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  endif()
  if(NOT target STREQUAL "husk")
    target_link_libraries(${target} PUBLIC husk::husk)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${husk_origin})
  endif()
  set_property(GLOBAL APPEND PROPERTY husk_libraries ${target})
endfunction()
