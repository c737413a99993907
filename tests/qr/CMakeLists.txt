cellwise_find(SPQR SuiteSparseQR_C.h spqr cholmod)
if(NOT TARGET cellwise_qr_static OR NOT CELLWISE_HAVE_SPQR)
  return()
endif()

# Generated problems and the way to SPQR, for the benchmark too.
add_library(test_qr_support STATIC problems.c spqr.c)
target_include_directories(test_qr_support PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_qr_support PUBLIC cellwise_qr_static cellwise::found::SPQR)

cellwise_test(qr factor_test.cpp interface_test.cpp staging_test.cpp)
target_link_libraries(test_qr PRIVATE test_qr_support)
if(TARGET cellwise_driver)
  target_sources(test_qr PRIVATE driver_test.cpp)
  cellwise_test_driver(qr)
endif()
