# libFuzzer programs: each <name>.c here becomes fuzz_<name>. docs/files.md says how to run them.

target_compile_options(cellwise_objects PRIVATE -fsanitize=fuzzer-no-link)
file(GLOB fuzzers CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE cellwise_static)
endforeach()
