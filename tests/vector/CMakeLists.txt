cellwise_test(vector queue_test.cpp)
