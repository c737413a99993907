# How the project finds other libraries and makes its own.

# cellwise_find(name header library...) makes the target cellwise::found::<name> if the header and
# all of the libraries exist, and sets CELLWISE_HAVE_<name>. It suits packages whose CMake files
# differ between distributions, such as SuiteSparse.
function(cellwise_find name header)
  set(CELLWISE_HAVE_${name} OFF PARENT_SCOPE)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES suitesparse)
  if(NOT ${name}_INCLUDE_DIR)
    return()
  endif()
  set(files)
  foreach(library IN LISTS ARGN)
    find_library(${library}_LIBRARY ${library})
    if(NOT ${library}_LIBRARY)
      return()
    endif()
    list(APPEND files ${${library}_LIBRARY})
  endforeach()
  if(NOT TARGET cellwise::found::${name})
    add_library(cellwise::found::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(cellwise::found::${name} INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(cellwise::found::${name} INTERFACE ${files})
  endif()
  set(CELLWISE_HAVE_${name} ON PARENT_SCOPE)
endfunction()

# cellwise_library(name [USES others...]) makes <name>_shared and <name>_static from the object library
# <name>_objects, on top of other libraries made this way. Users know the two as
# cellwise::<short name> and cellwise::<short name>_static.
function(cellwise_library name)
  cmake_parse_arguments(library "" "" USES ${ARGN})
  string(REGEX REPLACE "^cellwise_" "" short ${name})
  set_target_properties(${name}_objects PROPERTIES C_VISIBILITY_PRESET hidden
                                                   CUDA_VISIBILITY_PRESET hidden)
  target_include_directories(${name}_objects PUBLIC ${PROJECT_SOURCE_DIR}/include)
  set_property(GLOBAL APPEND PROPERTY CELLWISE_LIBRARIES ${name})
  add_library(${name}_shared SHARED)
  add_library(${name}_static STATIC)
  foreach(kind shared static)
    string(REPLACE _shared "" public ${short}_${kind})
    add_library(cellwise::${public} ALIAS ${name}_${kind})
    set_target_properties(${name}_${kind} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${public})
    target_include_directories(${name}_${kind}
                               PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${name}_${kind} PRIVATE $<BUILD_INTERFACE:${name}_objects>)
    foreach(other IN LISTS library_USES)
      target_link_libraries(${name}_${kind} PUBLIC ${other}_${kind})
    endforeach()
  endforeach()
  set_target_properties(${name}_shared PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  set_target_properties(${name}_shared PROPERTIES CELLWISE_USES "${library_USES}")
  target_link_options(${name}_shared PRIVATE
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endfunction()
