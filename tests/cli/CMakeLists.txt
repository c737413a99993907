if(TARGET cellwise_driver)
  cellwise_test(cli frame_test.cpp solve_test.cpp)
  cellwise_test_driver(cli)
endif()
