# `pip install` builds this through pyproject.toml.
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# pip's build environment is a new folder each time.
set(nanobind_DIR ${nanobind_folder} CACHE PATH "" FORCE)
find_package(nanobind CONFIG REQUIRED)

# husk's warnings aren't for nanobind's own source, which is compiled in this folder too.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(husk_python NB_SUPPRESS_WARNINGS PROTECT_STACK NOMINSIZE ${sources})
set_target_properties(husk_python PROPERTIES OUTPUT_NAME _native UNITY_BUILD ${HUSK_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(husk_python PRIVATE ${warnings})
target_include_directories(husk_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(husk_python PRIVATE husk::husk ${husk_fmt_target})
husk_optimise(husk_python 1)

if(NOT APPLE)
  target_link_options(husk_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
endif()
# A conda environment loads its own libstdc++, which can be older than the compiler's. Fedora packages the static
# one apart.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ HUSK_HAS_STATIC_LIBSTDCXX)
if(HUSK_HAS_STATIC_LIBSTDCXX AND NOT APPLE)
  target_link_options(husk_python PRIVATE -static-libstdc++)
endif()

if(SKBUILD)
  install(TARGETS husk_python LIBRARY DESTINATION husk)
  install(TARGETS husk_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
