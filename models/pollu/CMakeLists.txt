# The example model, build/bin/pollu. It needs SUNDIALS' CVODE and KLU.

if(NOT TARGET SUNDIALS::cvode OR NOT TARGET SUNDIALS::sunlinsolklu)
  message(STATUS "cellwise: SUNDIALS lacks CVODE or KLU; building without the POLLU example")
  return()
endif()

add_library(cellwise_boxes STATIC batch.c boxes.c sparse.c)
target_include_directories(cellwise_boxes PUBLIC .)
target_link_libraries(cellwise_boxes PUBLIC cellwise::sundials_static SUNDIALS::cvode
                      SUNDIALS::nvecserial SUNDIALS::sunlinsolklu OpenMP::OpenMP_C m)

add_executable(cellwise_pollu main.c)
set_target_properties(cellwise_pollu PROPERTIES OUTPUT_NAME pollu)
target_compile_definitions(cellwise_pollu PRIVATE POLLU_FILE="${PROJECT_SOURCE_DIR}/models/pollu.def")
target_link_libraries(cellwise_pollu PRIVATE cellwise_boxes)
