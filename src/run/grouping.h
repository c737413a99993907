/* Cells that share a CVODE all take the shortest step that any of them needs. So cells that behave
 * alike are put next to each other. */
#ifndef CELLWISE_RUN_GROUPING_H
#define CELLWISE_RUN_GROUPING_H

#include "run/algebra.h"
#include "run/grid.h"

/* Lists all cells, so that each `per_group` in turn are alike at `time`. A cell whose rates are not
 * finite gets its fate here, before it can stop a group. */
cw_status cw_sort_cells(const cw_problem *problem, cw_grid *grid, double time, int64_t per_group,
                        int32_t threads, int64_t *sorted);

/* Lists those of the sorted cells that are still running, and returns their number. Cells that meet
 * sunrise or sunset between the two times need the most steps, and come first. */
int64_t cw_queue_cells(const cw_grid *grid, const int64_t *sorted, double from, double to,
                       int64_t *queue);

#endif
