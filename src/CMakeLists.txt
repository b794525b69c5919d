function(husk_glob variable)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

husk_glob(sources *.cpp)
husk_glob(plumbing json/*.cpp process/*.cpp text/*.cpp files/names.cpp files/out_folder.cpp)
husk_glob(audit audit/*.cpp)
husk_glob(front_ends mcp/*.cpp serve/*.cpp)
list(REMOVE_ITEM sources ${plumbing} ${audit} ${front_ends})

# Built on the public API alone, and not exported: each shared library and the command has a copy.
add_library(husk_plumbing OBJECT ${plumbing})
husk_set_up(husk_plumbing)
husk_optimise(husk_plumbing 2)  # All JSON and text goes through it.

husk_add_library(husk husk ${sources} $<TARGET_OBJECTS:husk_plumbing>)
husk_embed(husk husk::guest ${CMAKE_CURRENT_SOURCE_DIR}/guest)
husk_embed(husk husk::fixtures ${PROJECT_SOURCE_DIR}/fixtures)
target_compile_definitions(husk PRIVATE HUSK_VERSION="${PROJECT_VERSION}")

set(plumbing_copy $<$<BOOL:${BUILD_SHARED_LIBS}>:$<TARGET_OBJECTS:husk_plumbing>>)
husk_add_library(husk_audit audit ${audit} ${plumbing_copy})
husk_embed(husk_audit husk::audit::guest ${CMAKE_CURRENT_SOURCE_DIR}/audit/guest)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT HUSK_INSTALL)
  # A parent project builds it only if it links it.
  set_target_properties(husk_audit PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(HUSK_BUILD_CLI)
  add_library(husk_front_ends STATIC ${front_ends} ${plumbing_copy})
  husk_set_up(husk_front_ends)
  husk_embed(husk_front_ends husk::serve::documents ${CMAKE_CURRENT_SOURCE_DIR}/serve)
  target_link_libraries(husk_front_ends PUBLIC husk::husk PRIVATE Boost::headers)
endif()
