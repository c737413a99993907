/* Stands in for the NetCDF reader and writer in a build without them. */
#include "run/results.h"

static cw_status refuse(const char *path) {
  return CW_FAIL(CW_ERROR_UNSUPPORTED, "%s: this build of cellwise has no NetCDF; use CSV", path);
}

cw_status cw_tables_parse_netcdf(cw_tables *tables, const cw_input *input) {
  (void)tables;
  return refuse(input->name);
}

cw_status cw_results_start_netcdf(cw_results *results) {
  return refuse(results->output.path);
}
