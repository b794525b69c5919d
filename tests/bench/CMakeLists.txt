add_executable(husk_bench EXCLUDE_FROM_ALL bench.cpp cases.cpp latency.cpp observing.cpp rates.cpp server.cpp
                                           sessions.cpp sides.cpp streams.cpp)
target_include_directories(husk_bench PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(husk_bench PRIVATE HUSK_CLI="$<TARGET_FILE:husk_cli>")
target_link_libraries(husk_bench PRIVATE husk_front_ends husk::husk fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
