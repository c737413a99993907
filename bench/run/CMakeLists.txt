if(TARGET cellwise_run)
  add_executable(bench_run main.c)
  target_link_libraries(bench_run PRIVATE cellwise_run)
endif()
