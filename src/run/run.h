/* A run integrates a grid of cells and gives their concentrations, one output time after another.
 *
 *   cw_run_create(&tables, &options, &run);
 *   for (int64_t i = 0; i < cw_run_describe(run)->outputs; i++) cw_run_next(run, &time, &y);
 */
#ifndef CELLWISE_RUN_RUN_H
#define CELLWISE_RUN_RUN_H

#include <stdio.h>

#include "run/integrator.h"
#include "run/ranks.h"

#define CW_MAX_OUTPUTS 100000000

typedef struct cw_run cw_run;

/* After the first three, zeros are the defaults. */
typedef struct {
  double start;
  double end;
  double every;
  bool restart; /* at every output, as under a host model's operator splitting */
  cw_run_solver solver;
  double rtol;
  double atol;
  int64_t max_steps;
  int64_t cells; /* repeats those of the tables */
  cw_share share;
  cw_backend backend;
  int32_t device;
  int32_t threads;
  int32_t tenants; /* processes that share the device's memory */
  int64_t group;   /* cells that share a CVODE */
  int32_t streams; /* groups in flight on a GPU */
  FILE *progress;
  cw_ranks *ranks; /* if not NULL, the run stops once one of them has failed */
} cw_run_options;

typedef struct {
  cw_run_options options; /* with what was chosen in place of the defaults */
  const cw_grid *grid;
  int64_t outputs;             /* the start included */
  cw_effort effort;            /* summed over the cells */
  double seconds;              /* spent in cw_run_next */
  double seconds_on_leftovers; /* of those, on cells that large groups gave up */
} cw_run_info;

/* The tables must outlive the run. */
cw_status cw_run_create(const cw_tables *tables, const cw_run_options *options, cw_run **run);
void cw_run_destroy(cw_run *run);

/* The next output: the share's concentrations, cell by cell, which hold until the next call. */
cw_status cw_run_next(cw_run *run, double *time, const double **y);

const cw_run_info *cw_run_describe(const cw_run *run);

/* "lu", "bicgstab" or "klu". */
const char *cw_run_solver_name(cw_run_solver solver);

#endif
