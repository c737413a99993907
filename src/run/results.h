/* The file of a run's concentrations, written one output time after another. */
#ifndef CELLWISE_RUN_RESULTS_H
#define CELLWISE_RUN_RESULTS_H

#include "io/output.h"
#include "run/errand.h"
#include "run/grid.h"

typedef struct {
  int32_t count;
  const int32_t *species;
} cw_selection;

/* Start with the first three members, and zeros. */
typedef struct cw_results {
  const cw_context *context; /* for its threads */
  const cw_grid *grid;
  cw_selection columns;

  cw_output output;
  int64_t written; /* output times */
  double time;     /* of the one being written */
  double *values;  /* its chosen species, over the whole grid */
  cw_errand writing;
  cw_arena arena;
  /* The format's own. `finish` may be NULL. */
  cw_strides strides; /* of the values */
  cw_status (*write)(struct cw_results *results);
  cw_status (*finish)(struct cw_results *results);
  int file;
} cw_results;

/* A path that ends in .csv gets CSV, any other NetCDF; NULL is CSV on standard output. */
cw_status cw_results_open(cw_results *results, const char *path);
/* `y` covers the whole grid. A large one is written while the run goes on, so a failure may show
 * only at the next call. */
cw_status cw_results_write(cw_results *results, double time, const double *y);
/* Puts the file in place if `status` is CW_OK, or else removes it. Returns the first error. Call it
 * even if opening failed or was never tried. */
cw_status cw_results_close(cw_results *results, cw_status status);

cw_status cw_results_start_netcdf(cw_results *results);

#endif
