cellwise_test(batch plan_test.cpp accuracy_test.cpp rescue_test.cpp iterative_test.cpp
              layout_test.cpp reproducible_test.cpp scale_test.cpp misuse_test.cpp
              property_test.cpp hostile.c)
target_link_libraries(test_batch PRIVATE cellwise_reference OpenMP::OpenMP_C)

# Its mock replaces the static library's CUDA runtime, which only a CUDA build keeps apart.
if(CELLWISE_CUDA)
  add_executable(test_pipeline pipeline_test.cpp)
  target_include_directories(test_pipeline PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(test_pipeline PRIVATE -O0)
  target_link_libraries(test_pipeline PRIVATE cellwise_static GTest::gtest_main)
  add_test(NAME pipeline COMMAND test_pipeline)
endif()
