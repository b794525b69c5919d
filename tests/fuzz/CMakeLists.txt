option(HUSK_FUZZ "Build the fuzz targets, which need clang" OFF)

# Only the code under test is built with the fuzzer's instrumentation.
set(confirm diff.cpp diff_reader.cpp oracle.cpp probes.cpp repo.cpp shell_text.cpp sql_text.cpp trace.cpp validation.cpp)
list(TRANSFORM confirm PREPEND audit/confirm/)
set(subjects ${confirm} error.cpp options.cpp wire/messages.cpp files/credentials.cpp files/left_out.cpp files/names.cpp files/out_folder.cpp
             files/returned_files.cpp files/skip_list.cpp process/descriptor.cpp process/whole_file.cpp run/ending.cpp run/result.cpp
             batch/job_line.cpp json/cell.cpp json/job.cpp json/job_keys.cpp json/result.cpp session/listing.cpp session/shown.cpp json/syntax.cpp json/value.cpp
             text/base64.cpp text/printable.cpp text/strings.cpp units.cpp wire/frame.cpp)
list(TRANSFORM subjects PREPEND ${PROJECT_SOURCE_DIR}/src/)
file(GLOB observing ${PROJECT_SOURCE_DIR}/src/observe/*.cpp ${PROJECT_SOURCE_DIR}/src/seccomp/*.cpp)
list(APPEND subjects ${observing} observations.cpp)
set(folders .. ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)

if(HUSK_FUZZ)
  set(flags -O1 -g -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_library(fuzz_subjects STATIC ${subjects} cells.cpp diffs.cpp files.cpp frames.cpp jobs.cpp traces.cpp
                                   ../support/temp_folder.cpp)
  target_compile_features(fuzz_subjects PUBLIC cxx_std_20)
  target_compile_options(fuzz_subjects PUBLIC ${flags})
  target_link_options(fuzz_subjects PUBLIC ${flags})
  target_include_directories(fuzz_subjects PUBLIC ${folders})
  target_link_libraries(fuzz_subjects PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
  foreach(name frames files traces diffs jobs observations cells)
    add_executable(fuzz_${name} entry.cpp)
    target_compile_definitions(fuzz_${name} PRIVATE HUSK_FUZZ_TARGET=${name})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_subjects)
  endforeach()
else()
  # Keeps the entry point compiling, and in the linter's database.
  add_library(fuzz_entry OBJECT entry.cpp)
  target_compile_features(fuzz_entry PRIVATE cxx_std_20)
  target_compile_definitions(fuzz_entry PRIVATE HUSK_FUZZ_TARGET=frames)
  target_include_directories(fuzz_entry PRIVATE ${folders})
endif()
