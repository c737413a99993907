/* What a run chooses where the user has not. */
#ifndef CELLWISE_RUN_DEFAULTS_H
#define CELLWISE_RUN_DEFAULTS_H

#include "run/run.h"

/* Fills in the tolerances and limits, from the grid's concentrations at the start. */
void cw_choose_tolerances(const cw_grid *grid, cw_run_options *options);

/* Fills in the back end, the size of the groups and the streams. */
cw_status cw_choose_groups(const cw_problem *problem, int64_t cells, cw_run_options *options);

#endif
