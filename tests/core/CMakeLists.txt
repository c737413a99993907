cellwise_test(core context_test.cpp)
