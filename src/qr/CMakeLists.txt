# Sparse QR is a library of its own, so that only its users load LAPACK and COLAMD.

cellwise_find(COLAMD colamd.h colamd)
find_path(LAPACK_INCLUDE_DIR lapack.h PATH_SUFFIXES openblas)
find_package(LAPACK QUIET)
if(NOT CELLWISE_HAVE_COLAMD OR NOT LAPACK_INCLUDE_DIR OR NOT LAPACK_FOUND)
  message(STATUS "cellwise: sparse QR needs COLAMD, LAPACK and lapack.h; building without it")
  return()
endif()

add_library(cellwise_qr_objects OBJECT
  analyze.c damped.c etree.c factor.c groups.c plan.c run.c schedule.c shortest.c solve.c stages.c tree.c
  triangle.c ../cpu/qr.c)
target_include_directories(cellwise_qr_objects PRIVATE ..)
target_include_directories(cellwise_qr_objects SYSTEM PRIVATE ${LAPACK_INCLUDE_DIR})
target_link_libraries(cellwise_qr_objects PUBLIC cellwise::found::COLAMD ${LAPACK_LIBRARIES}
                      OpenMP::OpenMP_C m)
if(CELLWISE_CUDA)
  target_sources(cellwise_qr_objects PRIVATE ../device/qr/apply.cu ../device/qr/factor.cu
                 ../device/qr/move.cu ../device/qr/substitute.cu)
  target_compile_definitions(cellwise_qr_objects PRIVATE CELLWISE_CUDA)
  target_link_libraries(cellwise_qr_objects PUBLIC CUDA::cudart_static)
endif()
cellwise_library(cellwise_qr USES cellwise)
