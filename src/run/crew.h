/* A crew of threads, each with an integrator of its own, takes groups of cells through a leg: a
 * stretch of time with constant conditions and no restart. */
#ifndef CELLWISE_RUN_CREW_H
#define CELLWISE_RUN_CREW_H

#include "run/integrator.h"
#include "run/progress.h"
#include "run/ranks.h"

/* The smallest group that is efficient on the CPU. */
int64_t cw_small_group(const cw_problem *problem);

/* Each is made when it is first needed. */
typedef struct {
  cw_integrator *integrator;
  cw_integrator *scout; /* a small one on the CPU, which finds out how many steps cells need */
} cw_worker;

typedef struct {
  const cw_problem *problem;
  cw_backend backend;
  int32_t device;
  int64_t size; /* cells per integrator */
  /* A large group is given up once it has taken this many times the steps of a small one. */
  int64_t patience;
  int32_t workers;
  cw_worker *worker;
} cw_crew;

typedef struct {
  cw_grid *grid; /* its concentrations go from `start` to `stop` */
  double start;
  double stop;
  int64_t outputs; /* between the two */
  const double *times;
  double *snapshots; /* one array like the grid's for each of those */
  cw_effort *effort;
  cw_progress *progress;
  cw_ranks *ranks; /* may be NULL */
} cw_leg;

/* Takes the listed cells through the leg, `per_group` neighbours in the list at a time. A
 * cell that fails alone gets its fate. Those left undone because their group failed or was given up
 * remain in the list, in order. */
cw_status cw_crew_sweep(cw_crew *crew, const cw_leg *leg, int64_t per_group, cw_cell_list *list);

void cw_crew_dismiss(cw_crew *crew);

#endif
