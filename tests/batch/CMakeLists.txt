cellwise_test(batch plan_test.cpp accuracy_test.cpp rescue_test.cpp iterative_test.cpp
              layout_test.cpp reproducible_test.cpp scale_test.cpp misuse_test.cpp
              property_test.cpp hostile.c)
target_link_libraries(test_batch PRIVATE cellwise_reference OpenMP::OpenMP_C)
