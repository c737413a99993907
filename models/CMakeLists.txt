# The example models, and the target behind `make demo`.

if(CELLWISE_FORTRAN)
  add_subdirectory(fortran)
endif()
if(CELLWISE_SUNDIALS)
  add_subdirectory(pollu)
endif()

if(TARGET cellwise_pollu)
  add_custom_target(cellwise_demo COMMAND cellwise_pollu USES_TERMINAL)
else()
  add_custom_target(cellwise_demo
    COMMAND ${CMAKE_COMMAND} -E echo "The demo needs SUNDIALS 6 or later, with CVODE and KLU."
    COMMAND ${CMAKE_COMMAND} -E false)
endif()
if(TARGET cellwise_pollu AND TARGET cellwise_run)
  add_dependencies(cellwise_demo cellwise_driver)
  add_custom_command(TARGET cellwise_demo POST_BUILD USES_TERMINAL
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/demo.sh $<TARGET_FILE:cellwise_driver>
            ${PROJECT_BINARY_DIR}/demo)
endif()
