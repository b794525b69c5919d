file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(husk ${sources})
add_library(husk::husk ALIAS husk)
husk_embed(husk husk::guest ${CMAKE_CURRENT_SOURCE_DIR}/guest)

target_compile_features(husk PUBLIC cxx_std_20)
target_compile_definitions(husk PRIVATE HUSK_VERSION="${PROJECT_VERSION}")
target_include_directories(husk PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(husk PRIVATE fmt::fmt nlohmann_json::nlohmann_json LibArchive::LibArchive Threads::Threads)
