# The driver. Each command adds its files to the list.

add_executable(cellwise_driver
  main.c options.c report.c timing.c
  solve/batch.c solve/check.c solve/choose.c solve/command.c solve/input.c solve/large.c
  info.c
  mxm.c placement.c spmv.c triangles.c
)
set_target_properties(cellwise_driver PROPERTIES OUTPUT_NAME cellwise)
target_link_libraries(cellwise_driver PRIVATE cellwise_static cellwise_reference
                      cellwise::found::JANSSON OpenMP::OpenMP_C)
if(TARGET cellwise_qr_static)
  target_sources(cellwise_driver PRIVATE qr.c)
  target_compile_definitions(cellwise_driver PRIVATE CELLWISE_QR)
  target_link_libraries(cellwise_driver PRIVATE cellwise_qr_static)
endif()

if(TARGET cellwise_run)
  target_sources(cellwise_driver PRIVATE run.c)
  target_compile_definitions(cellwise_driver PRIVATE CELLWISE_RUN)
  target_link_libraries(cellwise_driver PRIVATE cellwise_run)
else()
  message(STATUS "cellwise: the run command needs SUNDIALS with KLU; building without it")
endif()
