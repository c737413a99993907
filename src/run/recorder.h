/* Takes a run through its outputs, brings the ranks' cells together on rank 0, and hands them to
 * the results, the plot and the sample. */
#ifndef CELLWISE_RUN_RECORDER_H
#define CELLWISE_RUN_RECORDER_H

#include "run/plot.h"
#include "run/ranks.h"
#include "run/sample.h"

/* Start with the members before the gap, and zeros. */
typedef struct {
  const cw_context *context;
  bool writes;
  const char *path; /* of the results; NULL is standard output */
  const char *plot_path;
  cw_selection species;
  int64_t sampled; /* cells wanted in the sample; may be 0 */

  cw_sample sample;
  const cw_fate *fates; /* of the whole grid, at the end */
  cw_results results;
  cw_plot plot;
  cw_arena arena;
} cw_recorder;

/* All ranks call this, and all get the same status. Only rank 0 has a sample and fates after it. */
cw_status cw_record(cw_recorder *recorder, cw_ranks *ranks, cw_run *run);
void cw_recorder_free(cw_recorder *recorder);

#endif
