/* The trajectories of some evenly spread cells, kept to compare one run with another. */
#ifndef CELLWISE_RUN_SAMPLE_H
#define CELLWISE_RUN_SAMPLE_H

#include "run/run.h"

typedef struct {
  int64_t step; /* from one sampled cell to the next */
  int64_t cells;
  int32_t species;
  int64_t outputs;
  int64_t kept; /* outputs so far */
  double *values;
} cw_sample;

typedef struct {
  int64_t cells; /* that were integrated */
  double seconds;
  double seconds_on_leftovers;
  cw_effort effort;
} cw_sample_cost;

/* An empty sample of about `wanted` cells of a run, or of all. The arena owns its memory. */
cw_status cw_sample_create(const cw_run_info *run, int64_t wanted, cw_arena *arena,
                           cw_sample *sample);
/* An empty sample of the same cells as `model`. */
cw_status cw_sample_like(const cw_sample *model, cw_arena *arena, cw_sample *sample);
/* Keeps the next output. `y` covers the whole grid. */
void cw_sample_add(cw_sample *sample, const double *y);

/* Fills an empty sample by a run of the `whole` grid, or else of the sampled cells alone. */
cw_status cw_sample_run(const cw_tables *tables, cw_run_options options, bool whole,
                        cw_sample *sample, cw_sample_cost *cost);

/* The largest |a - b| / (|b| + trace), with b the reference; infinite if a cell failed in only one.
 */
double cw_sample_error(const cw_sample *sample, const cw_sample *reference, double trace);

#endif
