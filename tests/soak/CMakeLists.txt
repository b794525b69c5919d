add_executable(husk_soak EXCLUDE_FROM_ALL leftovers.cpp soak.cpp kinds.cpp ../support/sandbox.cpp ../support/temp_folder.cpp
                                          ../support/wrapper.cpp)
target_include_directories(husk_soak PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(husk_soak PRIVATE husk::husk fmt::fmt Threads::Threads)
target_compile_definitions(husk_soak PRIVATE HUSK_CLI="$<TARGET_FILE:husk_cli>" HUSK_ROOT="${PROJECT_SOURCE_DIR}")
target_compile_options(husk_soak PRIVATE -O0)
