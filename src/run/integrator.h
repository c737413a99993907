/* One CVODE that takes a group of the grid's cells through time, all with the same steps. One
 * thread at a time may use it. */
#ifndef CELLWISE_RUN_INTEGRATOR_H
#define CELLWISE_RUN_INTEGRATOR_H

#include "run/algebra.h"
#include "run/grid.h"

typedef struct cw_integrator cw_integrator;

/* CVODE's counts. */
typedef struct {
  int64_t steps;
  int64_t jacobians;
  int64_t setups;
  int64_t solves;
} cw_effort;

static inline void cw_effort_add(cw_effort *sum, cw_effort more, int64_t times) {
  sum->steps += times * more.steps;
  sum->jacobians += times * more.jacobians;
  sum->setups += times * more.setups;
  sum->solves += times * more.solves;
}

cw_status cw_integrator_create(const cw_problem *problem, cw_backend backend, int32_t device,
                               int64_t size, cw_integrator **integrator);
void cw_integrator_destroy(cw_integrator *integrator);

/* Starts afresh from the group's concentrations and conditions, to go no further than `stop`. The
 * group has at most `size` cells, and their list must hold until the next start. */
cw_status cw_integrator_start(cw_integrator *integrator, const cw_grid *grid, cw_cell_list group,
                              double time, double stop);

/* Takes some steps towards `time`. `reached` gets how far it came, and the cause if it can go no
 * further, which is no error of the call. */
cw_status cw_integrator_advance(cw_integrator *integrator, double time, cw_fate *reached);

/* Writes the concentrations of the group's cells to their places in an array like the grid's. */
cw_status cw_integrator_read(cw_integrator *integrator, double *y);

/* After a failure: the place in the group of the cell that most likely caused it, or -1. */
int64_t cw_integrator_suspect(cw_integrator *integrator);

/* Since the start. */
cw_effort cw_integrator_effort(const cw_integrator *integrator);

#endif
