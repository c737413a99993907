/* The NetCDF library, loaded when a file needs it: it brings some fifty others, and linking it
 * would slow the start of every command. */
#ifndef CELLWISE_RUN_NETCDF_LIBRARY_H
#define CELLWISE_RUN_NETCDF_LIBRARY_H

#include <netcdf.h>
#include <netcdf_mem.h>

#include "core/error.h"

// clang-format off
#define CW_NETCDF_FUNCTIONS(X)                                                                  \
  X(_create) X(close) X(def_dim) X(def_var) X(enddef) X(free_string) X(get_att_double)          \
  X(get_att_string) X(get_att_text) X(get_var1) X(get_var_double) X(inq_att) X(inq_dimid)       \
  X(inq_dimlen) X(inq_dimname) X(inq_nvars) X(inq_var) X(open_mem) X(put_att_double)            \
  X(put_att_text) X(put_var_double) X(put_vara_double) X(set_fill) X(strerror)
// clang-format on

#define CW_NETCDF_MEMBER(name) __typeof__(nc_##name) *(name);
typedef struct {
  CW_NETCDF_FUNCTIONS(CW_NETCDF_MEMBER)
} cw_netcdf_functions;

/* Valid after cw_netcdf_load has succeeded. */
extern cw_netcdf_functions cw_netcdf;

cw_status cw_netcdf_load(void);
cw_status cw_netcdf_status(int code);

/* Makes a call, named without its "nc_", and returns from the caller if it fails. */
#define CW_NETCDF(call) CW_TRY(cw_netcdf_status(cw_netcdf.call))

#endif
