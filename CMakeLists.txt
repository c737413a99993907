cmake_minimum_required(VERSION 3.22)
project(cellwise VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Batched sparse solvers for stiff chemistry, on GPUs and CPUs")

option(CELLWISE_CUDA "Build the CUDA back end if there is a CUDA compiler" ON)
option(CELLWISE_SUNDIALS "Build the plugin if SUNDIALS is found" ON)
option(CELLWISE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CELLWISE_FUZZ "Build the libFuzzer programs; needs Clang" OFF)
option(CELLWISE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Compilers.cmake)
include(cmake/Libraries.cmake)
include(cmake/Sundials.cmake)

add_subdirectory(src)
if(CELLWISE_SUNDIALS)
  add_subdirectory(plugin)
endif()

if(CELLWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(CELLWISE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
