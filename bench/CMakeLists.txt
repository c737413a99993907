# Benchmarks beside the peers. Each is built only if its peers are found.

add_subdirectory(batch)
add_subdirectory(sparse)
add_subdirectory(chem)
if(CELLWISE_FORTRAN)
  add_subdirectory(fortran)
endif()
if(TARGET cellwise_boxes)
  add_subdirectory(plugin)
endif()
add_subdirectory(qr)
add_subdirectory(run)
