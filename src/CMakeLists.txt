# The solver library. Each module adds its host, CPU and device sources with cellwise_sources.

add_library(cellwise_objects OBJECT)
target_include_directories(cellwise_objects PUBLIC .)
target_compile_definitions(cellwise_objects PUBLIC $<$<BOOL:${CELLWISE_CUDA}>:CELLWISE_CUDA>)
target_link_libraries(cellwise_objects PUBLIC OpenMP::OpenMP_C m)
if(CELLWISE_CUDA)
  target_link_libraries(cellwise_objects PUBLIC CUDA::cudart_static)
endif()

# Adds files, named from src/, to the library. CUDA files count only in a CUDA build.
function(cellwise_sources)
  if(NOT CELLWISE_CUDA)
    list(FILTER ARGN EXCLUDE REGEX "\\.cu$")
  endif()
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  target_sources(cellwise_objects PRIVATE ${ARGN})
endfunction()

set_source_files_properties(core/error.c PROPERTIES
                            COMPILE_DEFINITIONS CELLWISE_VERSION="${PROJECT_VERSION}")
add_subdirectory(chem)
add_subdirectory(core)
add_subdirectory(plan)
add_subdirectory(batch)
add_subdirectory(io)
add_subdirectory(sparse)
add_subdirectory(vector)

cellwise_library(cellwise)
if(CELLWISE_QR)
  add_subdirectory(qr)
endif()

cellwise_find(KLU klu.h klu)
cellwise_find(JANSSON jansson.h jansson)
if(CELLWISE_HAVE_KLU AND (CELLWISE_DRIVER OR CELLWISE_TESTS))
  add_subdirectory(reference)
endif()
if(CELLWISE_DRIVER AND CELLWISE_HAVE_KLU AND CELLWISE_HAVE_JANSSON)
  add_subdirectory(cli)
elseif(CELLWISE_DRIVER)
  message(STATUS "cellwise: the driver needs KLU and Jansson; building without it")
endif()
