# What `cellwise run` is made of. Its baseline needs SUNDIALS' KLU solver, so no library links this.

option(CELLWISE_NETCDF "Let the driver read and write NetCDF if the library is found" ON)
option(CELLWISE_PLOTS "Let the driver draw plots, by calling gnuplot" ON)
option(CELLWISE_MPI "Let the driver run under MPI if it is found" ON)

find_package(Threads REQUIRED)

add_library(cellwise_run STATIC
  algebra.c baseline.c crew.c csv_text.c defaults.c errand.c grid.c grouping.c integrator.c
  plot.c progress.c quantity.c ranks.c recorder.c results.c run.c sample.c table.c
  table_csv.c twilight.c
)
target_include_directories(cellwise_run PUBLIC ..)
target_compile_definitions(cellwise_run PUBLIC CELLWISE_PLOTS=$<BOOL:${CELLWISE_PLOTS}>)
target_link_libraries(cellwise_run PUBLIC cellwise_sundials_static OpenMP::OpenMP_C m
                      PRIVATE SUNDIALS::cvode SUNDIALS::nvecserial SUNDIALS::sunlinsolklu
                              cellwise::found::KLU Threads::Threads)

if(CELLWISE_NETCDF)
  cellwise_find(NETCDF netcdf_mem.h netcdf)
endif()
if(CELLWISE_HAVE_NETCDF)
  # netcdf_library.c loads it by the name that linking would have recorded.
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${netcdf_LIBRARY} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
endif()
if(soname)
  target_sources(cellwise_run PRIVATE netcdf_library.c netcdf_open.c netcdf_variable.c
                                      results_netcdf.c table_netcdf.c)
  target_include_directories(cellwise_run SYSTEM PRIVATE ${NETCDF_INCLUDE_DIR})
  target_compile_definitions(cellwise_run PUBLIC CELLWISE_NETCDF="${CMAKE_MATCH_1}")
  target_link_libraries(cellwise_run PRIVATE ${CMAKE_DL_LIBS})
else()
  target_sources(cellwise_run PRIVATE netcdf_absent.c)
endif()

if(CELLWISE_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(CELLWISE_MPI AND MPI_C_FOUND)
  target_compile_definitions(cellwise_run PUBLIC CELLWISE_MPI="${MPIEXEC_EXECUTABLE}")
  target_link_libraries(cellwise_run PRIVATE MPI::MPI_C)
endif()
