#include "run/crew.h"

#include <omp.h>
#include <stdio.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "core/error.h"
#include "core/numeric.h"

enum {
  CPU_LANES = 8,
  SMALL_GROUP_NUMBERS = 192, /* concentrations; with fewer, CVODE's own logic takes most time */
  RETRIES = 3,               /* of a failed group, each without its likeliest culprit */
  UNDOUBTED_STEPS = 1000,    /* of a large group, before a scout is sent */
  DONE = -1
};

/* One group's attempt at a leg. */
typedef struct {
  const cw_crew *crew;
  cw_worker *worker;
  const cw_leg *leg;
  cw_cell_list group;
  cw_fate reached;
  bool scout_sent;
  int64_t scouted_cells[CPU_LANES];
  cw_fate scouted; /* how far the scout has come */
  bool given_up;
} attempt;

int64_t cw_small_group(const cw_problem *problem) {
  return cw_round_up(cw_divide_up(SMALL_GROUP_NUMBERS, problem->info.species), CPU_LANES);
}

static cw_status send_scout(attempt *trial) {
  const cw_leg *leg = trial->leg;
  cw_integrator **scout = &trial->worker->scout;
  if (!*scout)
    CW_TRY(cw_integrator_create(trial->crew->problem, CW_BACKEND_CPU, 0, CPU_LANES, scout));
  for (int64_t i = 0; i < CPU_LANES; i++)
    trial->scouted_cells[i] = trial->group.cells[i * trial->group.count / CPU_LANES];
  trial->scout_sent = true;
  trial->scouted = (cw_fate){.time = leg->start};
  return cw_integrator_start(*scout, leg->grid, (cw_cell_list){trial->scouted_cells, CPU_LANES},
                             leg->start, leg->stop);
}

static bool outpaces_scout(const attempt *trial, int64_t steps) {
  return steps > trial->crew->patience * cw_integrator_effort(trial->worker->scout).steps;
}

/* Where each cell has a sudden change at a time of its own, as in ignition, a group needs the sum
 * of their steps. Small groups on the CPU are then faster. The scout goes only as far as it must to
 * excuse the group's steps, and the group is given up if it has passed the group without that. */
static cw_status weigh_giving_up(attempt *trial) {
  const int64_t steps = cw_integrator_effort(trial->worker->integrator).steps;
  if (trial->group.count <= cw_small_group(trial->crew->problem) || steps < UNDOUBTED_STEPS)
    return CW_OK;
  if (!trial->scout_sent) CW_TRY(send_scout(trial));
  while (outpaces_scout(trial, steps) && trial->scouted.time <= trial->reached.time &&
         !trial->scouted.cause)
    CW_TRY(cw_integrator_advance(trial->worker->scout, trial->leg->stop, &trial->scouted));
  trial->given_up = outpaces_scout(trial, steps);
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

/* Species that die out sink through the subnormal numbers, which are far below any tolerance and
 * which x86 handles slowly. Says whether this thread made them zero before. */
static bool flush_subnormals(bool flush) {
#ifdef __SSE__
  const bool before = _MM_GET_FLUSH_ZERO_MODE() == _MM_FLUSH_ZERO_ON;
  _MM_SET_FLUSH_ZERO_MODE(flush ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
  return before;
#else
  return flush;
#endif
}

cw_status cw_crew_sweep(cw_crew *crew, const cw_leg *leg, int64_t per_group, cw_cell_list *list) {
  int64_t *cells = list->cells;
  const int64_t groups = cw_divide_up(list->count, per_group);
  if (groups == 0) return CW_OK;
  _Atomic cw_status failure = CW_OK;
  char message[512] = ""; /* each thread has its own last error */
#pragma omp parallel for schedule(dynamic) num_threads(cw_min(crew->workers, groups))
  for (int64_t group = 0; group < groups; group++) {
    if (failure != CW_OK) continue;
    const int64_t first = group * per_group;
    const bool flushed = flush_subnormals(true);
    const cw_status status =
        take_group(crew, leg, cells + first, cw_min(per_group, list->count - first));
    flush_subnormals(flushed);
    if (status == CW_OK) continue;
#pragma omp critical
    {
      failure = status;
      snprintf(message, sizeof message, "%s", cw_last_error());
    }
  }
  if (failure != CW_OK) return CW_FAIL(failure, "%s", message);
  int64_t undone = 0;
  for (int64_t i = 0; i < list->count; i++)
    if (cells[i] != DONE) cells[undone++] = cells[i];
  list->count = undone;
  return CW_OK;
}

void cw_crew_dismiss(cw_crew *crew) {
  for (int32_t i = 0; crew->worker && i < crew->workers; i++) {
    cw_integrator_destroy(crew->worker[i].integrator);
    cw_integrator_destroy(crew->worker[i].scout);
  }
}
