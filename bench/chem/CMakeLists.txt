add_executable(bench_chem main.c)
target_include_directories(bench_chem PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_chem PRIVATE cellwise_static OpenMP::OpenMP_C m)
