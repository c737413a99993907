if(NOT TARGET cellwise_reference)
  return()
endif()

add_executable(bench_batch main.c workload.c)
target_link_libraries(bench_batch PRIVATE cellwise_reference OpenMP::OpenMP_C m)
if(TARGET CUDA::cublas AND TARGET CUDA::cusolver AND TARGET CUDA::cusparse)
  target_sources(bench_batch PRIVATE vendor.cu)
  target_compile_definitions(bench_batch PRIVATE CELLWISE_VENDOR_PEERS)
  target_compile_options(bench_batch PRIVATE
                         $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-missing-field-initializers>)
  target_link_libraries(bench_batch PRIVATE CUDA::cublas CUDA::cusolver CUDA::cusparse)
endif()
