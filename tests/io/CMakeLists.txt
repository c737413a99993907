cellwise_test(io number_test.cpp market_test.cpp npy_test.cpp output_test.cpp batch_test.cpp)
