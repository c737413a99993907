# The Fortran modules and examples. Each program takes the back end as its argument.

add_library(test_fortran_support STATIC checks.f90 structs.c)
target_include_directories(test_fortran_support PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(test_fortran_support PUBLIC cellwise::fortran)

function(cellwise_fortran_test name program)
  foreach(backend cpu cuda)
    add_test(NAME ${name}.${backend} COMMAND ${program} ${backend} ${ARGN})
  endforeach()
  set_tests_properties(${name}.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "no usable GPU;has no CUDA")
endfunction()

add_executable(test_fortran solver_test.f90)
target_link_libraries(test_fortran PRIVATE test_fortran_support)
cellwise_fortran_test(fortran test_fortran)

if(TARGET cellwise::sundials_fortran)
  add_executable(test_fortran_plugin plugin_test.F90)
  target_link_libraries(test_fortran_plugin PRIVATE test_fortran_support cellwise::sundials_fortran
                        SUNDIALS::fcvode_mod)
  cellwise_fortran_test(fortran_plugin test_fortran_plugin)
endif()

foreach(example ozone_rosenbrock ozone_cvode)
  if(TARGET ${example})
    cellwise_fortran_test(${example}.lu ${example} lu 40)
    cellwise_fortran_test(${example}.bicgstab ${example} bicgstab 40)
  endif()
endforeach()
