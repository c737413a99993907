#include "run/crew.h"

#include <omp.h>
#include <stdio.h>

#include "core/error.h"
#include "core/numeric.h"

/* A failed group is tried again without its likeliest culprit, this many times at most. */
enum { RETRIES = 3, DONE = -1 };

static double *snapshot_of(const cw_leg *leg, int64_t output) {
  return leg->snapshots + output * leg->grid->cells * leg->grid->info.species;
}

/* Leaves the grid's concentrations as they were unless the group comes to the end of the leg. */
static cw_status integrate(cw_integrator *integrator, const cw_leg *leg, cw_group group,
                           cw_fate *reached) {
  CW_TRY(cw_integrator_start(integrator, leg->grid, group, leg->start, leg->stop, leg->effort));
  *reached = (cw_fate){.time = leg->start};
  for (int64_t output = 0; output <= leg->outputs && !reached->cause; output++) {
    const bool last = output == leg->outputs;
    const double time = last ? leg->stop : leg->times[output];
    while (reached->time < time && !reached->cause) {
      if (leg->ranks && omp_get_thread_num() == 0 && cw_ranks_alarmed(leg->ranks))
        return CW_FAIL(CW_ERROR_ARGUMENT, "another rank has failed");
      const double before = reached->time;
      CW_TRY(cw_integrator_advance(integrator, time, reached));
      cw_progress_add(leg->progress, (double)group.count * (reached->time - before));
    }
    if (!reached->cause)
      CW_TRY(cw_integrator_read(integrator, last ? leg->grid->y : snapshot_of(leg, output)));
  }
  cw_integrator_finish(integrator);
  if (reached->cause)
    cw_progress_add(leg->progress, (double)group.count * (leg->start - reached->time));
  return CW_OK;
}

/* Marks the cells that it is done with. */
static cw_status take_group(cw_crew *crew, const cw_leg *leg, int64_t *cells, int64_t count) {
  cw_integrator **integrator = &crew->integrators[omp_get_thread_num()];
  if (!*integrator)
    CW_TRY(
        cw_integrator_create(crew->problem, crew->backend, crew->device, crew->size, integrator));
  const bool alone = count == 1 && crew->backend == CW_BACKEND_CPU;
  for (int retries = 0; count > 0 && retries <= RETRIES; retries++) {
    cw_fate reached;
    CW_TRY(integrate(*integrator, leg, (cw_group){cells, count}, &reached));
    if (reached.cause && alone) cw_grid_fail(leg->grid, cells[0], reached);
    if (!reached.cause || alone) {
      for (int64_t place = 0; place < count; place++) cells[place] = DONE;
      break;
    }
    const int64_t suspect = cw_integrator_suspect(*integrator);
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
  for (int32_t worker = 0; crew->integrators && worker < crew->workers; worker++)
    cw_integrator_destroy(crew->integrators[worker]);
}
