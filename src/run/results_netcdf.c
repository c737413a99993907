/* Results as NetCDF: a variable (time, cell) for each species, in the 64-bit offset format, which
 * every reader takes. */
#include <math.h>
#include <string.h>

#include "run/netcdf_library.h"
#include "run/results.h"

enum { TIME_VARIABLE, CELL_VARIABLE, FIRST_SPECIES_VARIABLE };
enum { WRITE_BYTES = 1 << 18 }; /* at a time; the library's own 8 KiB takes twice as long */

static cw_status name_file(const cw_results *results, cw_status status) {
  if (status == CW_OK) return CW_OK;
  return CW_FAIL(status, "%s: cannot write: %s", results->output.path, cw_last_error());
}

static cw_status put_text(int file, int variable, const char *name, const char *text) {
  return cw_netcdf_status(cw_netcdf.put_att_text(file, variable, name, strlen(text), text));
}

static cw_status define_species(int file, const int dimensions[2], const char *name,
                                const char *unit) {
  char allowed[NC_MAX_NAME + 1];
  snprintf(allowed, sizeof allowed, "%s%s", strspn(name, "!\"#$%&'()*+,-.:;<=>?@[") ? "_" : "",
           name);
  for (char *slash = allowed; (slash = strchr(slash, '/'));) *slash = '_';
  int variable = 0;
  CW_NETCDF(def_var(file, allowed, NC_DOUBLE, 2, dimensions, &variable));
  CW_NETCDF(put_att_double(file, variable, "_FillValue", NC_DOUBLE, 1, &(double){NAN}));
  CW_TRY(put_text(file, variable, "long_name", name));
  return put_text(file, variable, "units", unit);
}

static cw_status define(const cw_results *results) {
  const cw_grid *grid = results->grid;
  const int file = results->file;
  const bool narrow = cw_grid_number(grid, grid->total - 1) <= INT32_MAX;
  int dimensions[2];
  int variable = 0;
  CW_NETCDF(set_fill(file, NC_NOFILL, &variable));
  CW_NETCDF(def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
  CW_NETCDF(def_dim(file, "cell", grid->total, &dimensions[1]));
  CW_NETCDF(def_var(file, "time", NC_DOUBLE, 1, &dimensions[0], &variable));
  CW_NETCDF(def_var(file, "cell", narrow ? NC_INT : NC_DOUBLE, 1, &dimensions[1], &variable));
  CW_TRY(put_text(file, TIME_VARIABLE, "units", "s"));
  for (int32_t i = 0; i < results->columns.count; i++)
    CW_TRY(define_species(file, dimensions, grid->info.species_names[results->columns.species[i]],
                          grid->info.unit));
  char source[64];
  snprintf(source, sizeof source, "cellwise %s", cw_version());
  CW_TRY(put_text(file, NC_GLOBAL, "source", source));
  return cw_netcdf_status(cw_netcdf.enddef(file));
}

/* The values are not in use yet, so they can hold the numbers. */
static cw_status put_cell_numbers(const cw_results *results) {
  for (int64_t cell = 0; cell < results->grid->total; cell++)
    results->values[cell] = (double)cw_grid_number(results->grid, cell);
  return cw_netcdf_status(cw_netcdf.put_var_double(results->file, CELL_VARIABLE, results->values));
}

static cw_status put_record(const cw_results *results) {
  const size_t first[] = {results->written, 0};
  const size_t count[] = {1, results->grid->total};
  CW_NETCDF(put_vara_double(results->file, TIME_VARIABLE, first, count, &results->time));
  for (int32_t i = 0; i < results->columns.count; i++)
    CW_NETCDF(put_vara_double(results->file, FIRST_SPECIES_VARIABLE + i, first, count,
                              results->values + i * results->strides.entry));
  return CW_OK;
}

static cw_status write_record(cw_results *results) {
  return name_file(results, put_record(results));
}

static cw_status finish(cw_results *results) {
  return name_file(results, cw_netcdf_status(cw_netcdf.close(results->file)));
}

static cw_status create(cw_results *results) {
  const cw_output *output = &results->output;
  CW_REQUIRE(*output->temporary, "NetCDF needs a plain file");
  CW_TRY(cw_netcdf_load());
  CW_NETCDF(_create(output->temporary, NC_CLOBBER | NC_64BIT_OFFSET, 0, &(size_t){WRITE_BYTES},
                    &results->file));
  results->strides = (cw_strides){.cell = 1, .entry = results->grid->total};
  results->write = write_record;
  results->finish = finish;
  CW_TRY(define(results));
  return put_cell_numbers(results);
}

cw_status cw_results_start_netcdf(cw_results *results) {
  return name_file(results, create(results));
}
