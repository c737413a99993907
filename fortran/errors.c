/* Lets the Fortran modules raise an error: Fortran cannot call a variadic function. */
#include "cellwise/status.h"

CW_BEGIN_API
cw_status cw_fortran_refuse(const char *cause);
CW_END_API

cw_status cw_fortran_refuse(const char *cause) {
  cw_set_error("%s", cause);
  return CW_ERROR_ARGUMENT;
}
