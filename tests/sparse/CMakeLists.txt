cellwise_test(sparse iterative_test.cpp masked_test.cpp matrix_test.cpp samples_test.cpp
              spmv_test.cpp)

cellwise_find(GRAPHBLAS GraphBLAS.h graphblas)
if(CELLWISE_HAVE_GRAPHBLAS)
  cellwise_test(graphblas graphblas_test.cpp)
  target_link_libraries(test_graphblas PRIVATE cellwise::found::GRAPHBLAS)
endif()

if(TARGET cellwise_driver)
  target_sources(test_sparse PRIVATE commands_test.cpp)
  cellwise_test_driver(sparse)
endif()
