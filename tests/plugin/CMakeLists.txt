# The plugin's tests. Each program is built if this SUNDIALS has the parts that it needs.

# plugin_test(name source... NEEDS part...)
function(plugin_test name)
  cmake_parse_arguments(test "" "" NEEDS ${ARGN})
  list(TRANSFORM test_NEEDS PREPEND SUNDIALS::)
  foreach(part IN LISTS test_NEEDS)
    if(NOT TARGET ${part})
      message(STATUS "cellwise: no ${part}; building without test_${name}")
      return()
    endif()
  endforeach()
  cellwise_test(${name} ${test_UNPARSED_ARGUMENTS})
  target_link_libraries(test_${name} PRIVATE cellwise_sundials_static ${test_NEEDS}
                        SUNDIALS::nvecserial SUNDIALS::sunmatrixsparse)
endfunction()

plugin_test(plugin arkode_test.cpp cvode_test.cpp matrix_test.cpp solver_test.cpp vector_test.cpp
            NEEDS cvode arkode sunlinsolklu)
plugin_test(plugin_cvodes cvodes_test.cpp NEEDS cvodes sunlinsolklu)

if(CELLWISE_CUDA)
  plugin_test(plugin_cuda_types cuda_types_test.cpp NEEDS cvode nveccuda sunmatrixcusparse)
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  plugin_test(plugin_ranks ranks_test.cpp NEEDS cvode sunlinsolklu nvecmpiplusx nvecmpimanyvector)
endif()
if(TARGET test_plugin_ranks)
  target_link_libraries(test_plugin_ranks PRIVATE MPI::MPI_C)
  target_compile_definitions(test_plugin_ranks PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set(open_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  foreach(backend cpu cuda)
    set_property(TEST plugin_ranks.${backend} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
    foreach(ranks 2 3)
      add_test(NAME plugin_ranks${ranks}.${backend} COMMAND ${MPIEXEC_EXECUTABLE}
               ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_plugin_ranks> ${backend})
      set_tests_properties(plugin_ranks${ranks}.${backend} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120
                           ENVIRONMENT "${open_mpi};ASAN_OPTIONS=detect_leaks=0") # MPI's own
    endforeach()
  endforeach()
endif()

# SUNDIALS 6 installs its conformance tests among its examples.
find_path(SUNDIALS_EXAMPLES sunlinsol/klu/test_sunlinsol.c PATHS /usr/share/doc/libsundials-dev
          PATH_SUFFIXES examples)
if(TARGET test_plugin AND SUNDIALS_EXAMPLES AND SUNDIALS_VERSION VERSION_LESS 7)
  # conformance_suite(file prefix symbol...) compiles a file with a prefix on some symbols.
  function(conformance_suite file prefix)
    cmake_path(GET file PARENT_PATH folder)
    list(TRANSFORM ARGN REPLACE "(.+)" "\\1=${prefix}_\\1")
    add_library(test_conformance_${prefix} OBJECT ${SUNDIALS_EXAMPLES}/${file})
    target_compile_definitions(test_conformance_${prefix} PRIVATE ${ARGN})
    target_compile_options(test_conformance_${prefix} PRIVATE -w -O0)
    target_include_directories(test_conformance_${prefix} SYSTEM PUBLIC ${SUNDIALS_EXAMPLES}/${folder})
    target_link_libraries(test_conformance_${prefix} PRIVATE ${CELLWISE_SUNDIALS_BASE})
    target_link_libraries(test_plugin PRIVATE test_conformance_${prefix})
  endfunction()
  conformance_suite(nvector/serial/test_nvector.c vector SetTiming print_time has_data sync_device sunctx)
  conformance_suite(sunmatrix/sparse/test_sunmatrix.c matrix SetTiming print_time sync_device)
  conformance_suite(sunlinsol/klu/test_sunlinsol.c solver SetTiming print_time)
  target_sources(test_plugin PRIVATE conformance_test.cpp)
endif()

if(TARGET cellwise_pollu)
  add_test(NAME pollu COMMAND cellwise_pollu 300 50)
endif()
