# The Fortran modules: `cellwise` for the plain API, `cellwise_sundials` for the plugin.

set(CMAKE_Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${CMAKE_Fortran_MODULE_DIRECTORY})

add_library(cellwise_fortran_objects OBJECT
            bindings.f90 cellwise.f90 context.f90 errors.c plan.f90 solver.f90 types.f90)
cellwise_library(cellwise_fortran USES cellwise)
foreach(kind shared static)
  target_include_directories(cellwise_fortran_${kind}
                             PUBLIC $<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>)
endforeach()

if(CELLWISE_SUNDIALS AND CELLWISE_SUNDIALS_MODULES)
  add_library(cellwise_sundials_fortran_objects OBJECT sundials.F90)
  target_include_directories(cellwise_sundials_fortran_objects PRIVATE ${CELLWISE_SUNDIALS_MODULES})
  target_link_libraries(cellwise_sundials_fortran_objects
                        PRIVATE cellwise_fortran_objects ${CELLWISE_SUNDIALS_BASE})
  cellwise_library(cellwise_sundials_fortran USES cellwise_fortran cellwise_sundials)
elseif(CELLWISE_SUNDIALS)
  message(STATUS "cellwise: this SUNDIALS has no Fortran interface, so the plugin has none")
endif()
