# Finds the folder of SUNDIALS' Fortran modules, as CELLWISE_SUNDIALS_MODULES. The installed package
# includes this file too.

function(cellwise_find_sundials_modules)
  if(NOT TARGET SUNDIALS::fcvode_mod_shared)
    return()
  endif()
  get_target_property(named SUNDIALS::fcvode_mod_shared INTERFACE_INCLUDE_DIRECTORIES)
  find_path(CELLWISE_SUNDIALS_MODULES fcvode_mod.mod PATHS ${named} PATH_SUFFIXES sundials/fortran
            NO_DEFAULT_PATH)
  if(NOT CELLWISE_SUNDIALS_MODULES OR CELLWISE_SUNDIALS_MODULES IN_LIST named)
    return()
  endif()

  # Debian moves the modules but leaves the old folder in the targets, which CMake then refuses.
  get_directory_property(here IMPORTED_TARGETS)
  get_directory_property(top DIRECTORY ${CMAKE_SOURCE_DIR} IMPORTED_TARGETS)
  foreach(target IN LISTS here top)
    if(target MATCHES "^SUNDIALS::f.*_mod_(shared|static)$" AND TARGET ${target})
      get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
      list(TRANSFORM folders REPLACE "^.*/fortran$" ${CELLWISE_SUNDIALS_MODULES})
      set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
    endif()
  endforeach()
endfunction()

cellwise_find_sundials_modules()
