add_executable(bench_fortran main.f90)
target_link_libraries(bench_fortran PRIVATE cellwise::fortran)
