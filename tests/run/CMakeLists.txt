cellwise_test(run conditions_test.cpp failures_test.cpp files_test.cpp ranks_test.cpp
              trajectories_test.cpp)
cellwise_test_driver(run)
target_link_libraries(test_run PRIVATE cellwise_run)
target_compile_definitions(test_run PRIVATE CELLWISE_MODELS="${PROJECT_SOURCE_DIR}/models")
