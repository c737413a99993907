# Each folder holds one GoogleTest program, which ctest runs once per back end.

find_package(GTest REQUIRED)

set(CELLWISE_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Folder of sample batches, matrices and mechanisms; tests that need it skip without it")

add_library(test_support STATIC support/main.cpp support/allocations.cpp)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC cellwise_static GTest::gmock GTest::gtest)
target_compile_definitions(test_support PUBLIC $<$<BOOL:${CELLWISE_CUDA}>:CELLWISE_CUDA>)
target_compile_options(test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>)
set(wrapped malloc calloc realloc posix_memalign free)
if(CELLWISE_CUDA)
  target_link_libraries(test_support PUBLIC CUDA::cudart_static)
  list(APPEND wrapped cudaMalloc cudaMallocHost cudaFree cudaFreeHost)
endif()
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(test_support PUBLIC ${wrapped} LINKER:--undefined=__wrap_free)

# cellwise_test(name sources...) builds test_<name>. Its C++ files compile as one, which saves
# parsing GoogleTest for each.
function(cellwise_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE test_support)
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  foreach(backend cpu cuda)
    add_test(NAME ${name}.${backend} COMMAND test_${name} ${backend})
    set_tests_properties(${name}.${backend} PROPERTIES SKIP_RETURN_CODE 77
                         ENVIRONMENT CELLWISE_DATA=${CELLWISE_DATA})
  endforeach()
endfunction()

# Lets test_<name> use support/driver.h. Call it only if the target cellwise_driver exists.
function(cellwise_test_driver name)
  add_dependencies(test_${name} cellwise_driver)
  target_link_libraries(test_${name} PRIVATE cellwise::found::JANSSON)
endfunction()

add_subdirectory(core)
add_subdirectory(sparse)
add_subdirectory(vector)
add_subdirectory(chem)
add_subdirectory(batch)
add_subdirectory(io)
add_subdirectory(cli)
if(CELLWISE_FORTRAN)
  add_subdirectory(fortran)
endif()
if(CELLWISE_SUNDIALS)
  add_subdirectory(plugin)
endif()
add_subdirectory(qr)
if(TARGET cellwise_run AND TARGET cellwise_driver)
  add_subdirectory(run)
endif()
