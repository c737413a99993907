/* Opens a NetCDF file so that no part that is missing from it is ever read as zeros. */
#ifndef CELLWISE_RUN_NETCDF_OPEN_H
#define CELLWISE_RUN_NETCDF_OPEN_H

#include "core/arena.h"
#include "io/input.h"

/* The input and the arena must outlive the file. */
cw_status cw_netcdf_open(const cw_input *input, cw_arena *arena, int *file);

#endif
