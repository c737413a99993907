/* Cells that share a CVODE all take the shortest step that any of them needs. So cells that behave
 * alike are put next to each other. */
#ifndef CELLWISE_RUN_GROUPING_H
#define CELLWISE_RUN_GROUPING_H

#include "run/algebra.h"
#include "run/grid.h"

/* Reorders the list so that each `per_group` in turn are alike at `time`, and drops the cells that
 * have failed. One whose rates are not finite gets its fate here, before it can stop a group. */
cw_status cw_sort_cells(const cw_problem *problem, cw_grid *grid, double time, int64_t per_group,
                        int32_t threads, cw_cell_list *list);

/* Lists those of the sorted cells that are still running. Cells that meet sunrise or sunset between
 * the two times need the most steps, and come first. */
void cw_queue_cells(const cw_grid *grid, cw_cell_list sorted, double from, double to,
                    cw_cell_list *queue);

#endif
