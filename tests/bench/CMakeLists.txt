add_executable(husk_bench EXCLUDE_FROM_ALL bench.cpp)
target_include_directories(husk_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(husk_bench PRIVATE husk::husk fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
