file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(husk_cli ${sources})
set_target_properties(husk_cli PROPERTIES OUTPUT_NAME husk RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 takes most of the time to compile, so the files are compiled as one.
if(HUSK_UNITY_BUILD)
  set_target_properties(husk_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
target_include_directories(husk_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(husk_cli PRIVATE husk_front_ends husk::husk husk::audit CLI11::CLI11 fmt::fmt)
