#include "run/crew.h"

#include <omp.h>
#include <stdio.h>

#include "core/error.h"
#include "core/numeric.h"

enum {
  RETRIES = 3,            /* of a failed group, each without its likeliest culprit */
  UNDOUBTED_STEPS = 1000, /* of a large group, before a scout is sent */
  DONE = -1
};

/* One group's attempt at a leg. */
typedef struct {
  const cw_crew *crew;
  cw_worker *worker;
  const cw_leg *leg;
  cw_group group;
  cw_fate reached;
  int64_t allowance; /* of steps; 0 until a scout has set it */
  bool given_up;
} attempt;

static cw_status scout(attempt *trial) {
  const cw_leg *leg = trial->leg;
  cw_integrator **integrator = &trial->worker->scout;
  if (!*integrator)
    CW_TRY(cw_integrator_create(trial->crew->problem, CW_BACKEND_CPU, 0, CW_CPU_GROUP, integrator));
  int64_t cells[CW_CPU_GROUP];
  for (int64_t i = 0; i < CW_CPU_GROUP; i++)
    cells[i] = trial->group.cells[i * trial->group.count / CW_CPU_GROUP];
  CW_TRY(cw_integrator_start(*integrator, leg->grid, (cw_group){cells, CW_CPU_GROUP}, leg->start,
                             leg->stop));
  cw_fate reached = {.time = leg->start};
  while (reached.time < leg->stop && !reached.cause)
    CW_TRY(cw_integrator_advance(*integrator, leg->stop, &reached));
  trial->allowance = 1 + trial->crew->patience * cw_integrator_effort(*integrator).steps;
  return CW_OK;
}

/* Where each cell has a sudden change at a time of its own, as in ignition, a group needs the sum
 * of their steps. Small groups on the CPU are then faster. */
static cw_status weigh_giving_up(attempt *trial) {
  const int64_t steps = cw_integrator_effort(trial->worker->integrator).steps;
  if (trial->group.count <= CW_CPU_GROUP || steps < UNDOUBTED_STEPS) return CW_OK;
  if (!trial->allowance) CW_TRY(scout(trial));
  trial->given_up = steps > trial->allowance;
  return CW_OK;
}

static bool goes_on(const attempt *trial) {
  return !trial->reached.cause && !trial->given_up;
}

static cw_status reach(attempt *trial, double time) {
  const cw_leg *leg = trial->leg;
  while (trial->reached.time < time && goes_on(trial)) {
    if (leg->ranks && omp_get_thread_num() == 0 && cw_ranks_alarmed(leg->ranks))
      return CW_FAIL(CW_ERROR_ARGUMENT, "another rank has failed");
    const double before = trial->reached.time;
    CW_TRY(cw_integrator_advance(trial->worker->integrator, time, &trial->reached));
    cw_progress_add(leg->progress, (double)trial->group.count * (trial->reached.time - before));
    if (trial->reached.time < time && goes_on(trial)) CW_TRY(weigh_giving_up(trial));
  }
  return CW_OK;
}

/* Leaves the grid's concentrations as they were unless the group comes to the end of the leg. */
static cw_status integrate(attempt *trial) {
  const cw_leg *leg = trial->leg;
  cw_grid *grid = leg->grid;
  cw_integrator *integrator = trial->worker->integrator;
  CW_TRY(cw_integrator_start(integrator, grid, trial->group, leg->start, leg->stop));
  for (int64_t output = 0; output <= leg->outputs && goes_on(trial); output++) {
    const bool last = output == leg->outputs;
    CW_TRY(reach(trial, last ? leg->stop : leg->times[output]));
    double *y = last ? grid->y : leg->snapshots + output * grid->cells * grid->info.species;
    if (goes_on(trial)) CW_TRY(cw_integrator_read(integrator, y));
  }
  const cw_effort effort = cw_integrator_effort(integrator);
#pragma omp critical(cw_effort)
  cw_effort_add(leg->effort, effort, trial->group.count);
  if (!goes_on(trial))
    cw_progress_add(leg->progress, (double)trial->group.count * (leg->start - trial->reached.time));
  return CW_OK;
}

/* Marks the cells that it is done with. */
static cw_status take_group(cw_crew *crew, const cw_leg *leg, int64_t *cells, int64_t count) {
  cw_worker *worker = &crew->worker[omp_get_thread_num()];
  if (!worker->integrator)
    CW_TRY(cw_integrator_create(crew->problem, crew->backend, crew->device, crew->size,
                                &worker->integrator));
  const bool alone = count == 1 && crew->backend == CW_BACKEND_CPU;
  for (int retries = 0; count > 0 && retries <= RETRIES; retries++) {
    attempt trial = {crew, worker, leg, {cells, count}, .reached.time = leg->start};
    CW_TRY(integrate(&trial));
    if (trial.reached.cause && alone) cw_grid_fail(leg->grid, cells[0], trial.reached);
    if (goes_on(&trial) || alone) {
      for (int64_t place = 0; place < count; place++) cells[place] = DONE;
      break;
    }
    const int64_t suspect = trial.given_up ? -1 : cw_integrator_suspect(worker->integrator);
    if (suspect < 0) break;
    const int64_t cell = cells[suspect];
    cells[suspect] = cells[--count];
    cells[count] = cell;
  }
  return CW_OK;
}

cw_status cw_crew_sweep(cw_crew *crew, const cw_leg *leg, int64_t per_group, int64_t *cells,
                        int64_t *count) {
  const int64_t groups = cw_divide_up(*count, per_group);
  if (groups == 0) return CW_OK;
  _Atomic cw_status failure = CW_OK;
  char message[512] = ""; /* each thread has its own last error */
#pragma omp parallel for schedule(dynamic) num_threads(cw_min(crew->workers, groups))
  for (int64_t group = 0; group < groups; group++) {
    if (failure != CW_OK) continue;
    const int64_t first = group * per_group;
    const cw_status status =
        take_group(crew, leg, cells + first, cw_min(per_group, *count - first));
    if (status == CW_OK) continue;
#pragma omp critical
    {
      failure = status;
      snprintf(message, sizeof message, "%s", cw_last_error());
    }
  }
  if (failure != CW_OK) return CW_FAIL(failure, "%s", message);
  int64_t undone = 0;
  for (int64_t i = 0; i < *count; i++)
    if (cells[i] != DONE) cells[undone++] = cells[i];
  *count = undone;
  return CW_OK;
}

void cw_crew_dismiss(cw_crew *crew) {
  for (int32_t i = 0; crew->worker && i < crew->workers; i++) {
    cw_integrator_destroy(crew->worker[i].integrator);
    cw_integrator_destroy(crew->worker[i].scout);
  }
}
