# A project that uses cellwise as a model would. tests/install/check copies it out of the checkout,
# with the examples of models/, and gives it one of
#
#   CMAKE_PREFIX_PATH   where cellwise is installed
#   FROM_FOLDER         a checkout, for add_subdirectory
#   FROM_GIT            a repository's URL, for FetchContent
cmake_minimum_required(VERSION 3.22)
project(model LANGUAGES C Fortran)

if(WITH_SUNDIALS)
  find_package(OpenMP REQUIRED COMPONENTS C)
  find_package(SUNDIALS CONFIG REQUIRED)
endif()

if(FROM_FOLDER)
  add_subdirectory(${FROM_FOLDER} cellwise EXCLUDE_FROM_ALL)
elseif(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(cellwise GIT_REPOSITORY ${FROM_GIT} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(cellwise)
else()
  find_package(cellwise 0.1 REQUIRED COMPONENTS fortran)
endif()

enable_testing()

foreach(kind "" _static)
  add_executable(plain${kind} plain.c)
  target_link_libraries(plain${kind} PRIVATE cellwise::cellwise${kind})
  add_test(plain${kind} plain${kind})
  add_executable(qr${kind} qr.c)
  target_link_libraries(qr${kind} PRIVATE cellwise::qr${kind})
  add_test(qr${kind} qr${kind})
endforeach()

add_subdirectory(models/fortran)
add_test(NAME ozone_rosenbrock COMMAND ozone_rosenbrock 40)

if(WITH_SUNDIALS)
  add_subdirectory(models/pollu)
  add_test(NAME pollu COMMAND cellwise_pollu 40)
endif()
if(TARGET SUNDIALS::fcvode_mod)
  add_test(NAME ozone_cvode COMMAND ozone_cvode 40)
endif()
