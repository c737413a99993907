cellwise_test(run conditions_test.cpp failures_test.cpp files_test.cpp ranks_test.cpp
              trajectories_test.cpp)
cellwise_test_driver(run)
target_compile_definitions(test_run PRIVATE CELLWISE_MODELS="${PROJECT_SOURCE_DIR}/models"
                           $<TARGET_PROPERTY:cellwise_run,INTERFACE_COMPILE_DEFINITIONS>)
