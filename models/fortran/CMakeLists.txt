# The Fortran examples: bin/ozone_rosenbrock and bin/ozone_cvode.

add_library(cellwise_ozone STATIC example_support.f90 ozone.f90)
target_include_directories(cellwise_ozone PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cellwise_ozone PUBLIC cellwise::fortran)

add_executable(ozone_rosenbrock ozone_rosenbrock.f90)
target_link_libraries(ozone_rosenbrock PRIVATE cellwise_ozone)

if(TARGET cellwise::sundials_fortran)
  add_executable(ozone_cvode ozone_cvode.F90)
  target_link_libraries(ozone_cvode PRIVATE cellwise_ozone cellwise::sundials_fortran
    SUNDIALS::fcvode_mod SUNDIALS::fnvecserial_mod SUNDIALS::fsunmatrixsparse_mod)
endif()
