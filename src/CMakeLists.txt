file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^audit/")
husk_add_library(husk husk ${sources})
husk_embed(husk husk::guest ${CMAKE_CURRENT_SOURCE_DIR}/guest)
husk_embed(husk husk::fixtures ${PROJECT_SOURCE_DIR}/fixtures)
target_compile_definitions(husk PRIVATE HUSK_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE audit_sources CONFIGURE_DEPENDS audit/*.cpp)
husk_add_library(husk_audit audit ${audit_sources})
husk_embed(husk_audit husk::audit::guest ${CMAKE_CURRENT_SOURCE_DIR}/audit/guest)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT HUSK_INSTALL)
  # A parent project builds it only if it links it.
  set_target_properties(husk_audit PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
