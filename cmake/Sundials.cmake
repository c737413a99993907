# Finds SUNDIALS 6 or 7, and leaves CELLWISE_SUNDIALS on only if it is there.
# CELLWISE_SUNDIALS_BASE names the library of its generic operations.

if(CELLWISE_SUNDIALS)
  find_package(SUNDIALS CONFIG QUIET)
  if(NOT SUNDIALS_FOUND OR SUNDIALS_VERSION VERSION_LESS 6)
    message(STATUS "cellwise: no SUNDIALS 6 or later; building without the plugin")
    set(CELLWISE_SUNDIALS OFF)
  elseif(SUNDIALS_VERSION VERSION_LESS 7)
    set(CELLWISE_SUNDIALS_BASE SUNDIALS::generic)
  else()
    set(CELLWISE_SUNDIALS_BASE SUNDIALS::core)
  endif()
endif()

if(CELLWISE_SUNDIALS AND CELLWISE_FORTRAN)
  include(${CMAKE_CURRENT_LIST_DIR}/SundialsFortran.cmake)
endif()
