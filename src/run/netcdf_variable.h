/* What a NetCDF variable holds, by the NetCDF and CF conventions for its attributes. */
#ifndef CELLWISE_RUN_NETCDF_VARIABLE_H
#define CELLWISE_RUN_NETCDF_VARIABLE_H

#include <stdint.h>

#include "run/netcdf_library.h"

enum { CW_NETCDF_TEXT_BYTES = 256 };

/* The text of an attribute; empty if the variable has none of that name. */
cw_status cw_netcdf_read_text(int file, int variable, const char *name,
                              char text[CW_NETCDF_TEXT_BYTES]);

/* Reads and unpacks all `count` values. Missing ones become NaN. */
cw_status cw_netcdf_read_values(int file, int variable, int64_t count, double *values);

#endif
