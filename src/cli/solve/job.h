/* The stages of `cellwise solve`, and what they hand on. */
#ifndef CELLWISE_CLI_SOLVE_JOB_H
#define CELLWISE_CLI_SOLVE_JOB_H

#include "cli/command.h"

typedef struct {
  cw_solver_options options;
  double tolerance;
  int64_t cells; /* 0 takes those of the input */
  int64_t repeats;
  bool check;
  const char *save_failed;
} solve_settings;

typedef struct {
  cli_call *call;
  solve_settings settings;

  /* The input, in host memory. Cell c of the job is cell c % batch.cells of it. */
  cw_context *host;
  cw_batch_folder batch;
  cw_sparse *matrix; /* behind `batch`, if that was read from A.mtx */
  cw_array b;
  int64_t cells;
  cw_plan *plan; /* NULL if the one system goes to the solver for large matrices */

  /* The results. */
  cw_method method;
  cw_backend backend;
  double *x;               /* [cells, species]; may be NULL if nothing will read it */
  unsigned char *statuses; /* a cw_cell_status for each cell */
  int64_t iterations;      /* over all cells */
  int32_t most_iterations;
  double setup_seconds;
  double solve_seconds;
} solve_job;

cw_status solve_read(solve_job *job);
/* Makes the plan, if the job needs one, and opens the context on the back end that suits it. */
cw_status solve_choose(solve_job *job);
cw_status solve_batch(solve_job *job);
cw_status solve_large(solve_job *job);
/* Compares with KLU, and reports. */
cw_status solve_check(solve_job *job);

/* Adds the reports on `count` cells, from `first` on, to the results. */
void solve_record(solve_job *job, int64_t first, int64_t count, const cw_cell_report *reports);
/* Fills `to`, in any space, with `count` of the job's cells from `first` on, out of an input array
 * of `length` values per cell. */
cw_status solve_repeat_cells(const solve_job *job, const double *array, int64_t length,
                             int64_t first, int64_t count, double *to);

#endif
