cellwise_find(GRAPHBLAS GraphBLAS.h graphblas)
if(TARGET CUDA::cusparse AND TARGET CUDA::cublas AND CELLWISE_HAVE_GRAPHBLAS)
  add_executable(bench_sparse main.cu graphblas.c)
  target_include_directories(bench_sparse PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(bench_sparse PRIVATE cellwise_static CUDA::cusparse CUDA::cublas
                        OpenMP::OpenMP_C cellwise::found::GRAPHBLAS)
endif()
