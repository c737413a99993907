/* Cells that share a CVODE all take the shortest step that any of them needs. So cells that behave
 * alike are put next to each other. */
#ifndef CELLWISE_RUN_GROUPING_H
#define CELLWISE_RUN_GROUPING_H

#include "run/algebra.h"
#include "run/grid.h"

typedef struct cw_grouping cw_grouping;

cw_status cw_grouping_create(const cw_problem *problem, int64_t cells, int32_t threads,
                             cw_grouping **grouping);
void cw_grouping_destroy(cw_grouping *grouping);

/* Lists the cells that are still running, so that each `per_group` in turn are alike at `time`.
 * A cell whose rates are not finite gets its fate here, before it can stop a group. */
cw_status cw_grouping_order(cw_grouping *grouping, cw_grid *grid, double time, int64_t per_group,
                            int64_t *order, int64_t *count);

#endif
