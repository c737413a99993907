foreach(name cvode vector)
  add_executable(bench_${name} ${name}.c)
  target_link_libraries(bench_${name} PRIVATE cellwise_boxes)
endforeach()
