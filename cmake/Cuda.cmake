# Finds the CUDA toolkit, and leaves CELLWISE_CUDA on only if it is there.

if(CMAKE_CUDA_COMPILER)
  set(CELLWISE_NVCC ${CMAKE_CUDA_COMPILER})
else()
  find_program(CELLWISE_NVCC NAMES $ENV{CUDACXX} nvcc HINTS ${CUDAToolkit_ROOT}
               PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(NOT CELLWISE_NVCC)
  message(STATUS "cellwise: no CUDA compiler; building the CPU back end only")
  set(CELLWISE_CUDA OFF)
  return()
endif()

# The data-centre generations, from V100 on, that this toolkit knows. Code for 80 also runs on 86
# and 89, and the last one's PTX serves later cards.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
  execute_process(COMMAND ${CELLWISE_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
  set(architectures)
  foreach(generation 70 75 80 90 100 120)
    if(known MATCHES "sm_${generation}\n")
      list(APPEND architectures ${generation}-real)
    endif()
  endforeach()
  string(REGEX REPLACE "-real$" "" architectures "${architectures}")
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures")
endif()

set(CMAKE_CUDA_COMPILER ${CELLWISE_NVCC})
enable_language(CXX)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
message(STATUS "cellwise: CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")

if(CMAKE_CUDA_ARCHITECTURES MATCHES ";")
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>)
endif()
