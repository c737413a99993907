/* CVODE's own clock starts at 0, where it can resolve the tiny first steps after a restart. A group
 * smaller than the integrator is filled up with copies of its last cell. */
#include "run/integrator.h"

#include <cvode/cvode.h>
#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/numeric.h"
#include "run/twilight.h"

enum { STEPS_PER_CALL = 200, RECOVERIES = 4 };

/* In the dark nothing changes, and an unbounded step could cross the whole of the next day. */
static const double LONGEST_DIURNAL_STEP = 1800;

struct cw_integrator {
  const cw_problem *problem;
  int64_t size;
  cw_context *context;
  cw_kinetics *kinetics;
  SUNContext sundials;
  cw_algebra algebra;
  void *cvode;
  double *buffer;     /* concentrations or conditions, on their way to or from the back end */
  double *conditions; /* these two lie in the back end's memory */
  double *paces;
  cw_arena arena;

  const cw_grid *grid;
  cw_cell_list group;
  cw_effort earlier; /* before CVODE's latest restart, which clears its counts */
  double stop;
  double target; /* the output that it is bound for, or has reached */
  cw_stages stages;
  double stage;       /* the length of the present one; 0 if the cells go at the same pace */
  bool running;       /* CVODE has started on this group */
  double origin;      /* the time at which CVODE's clock is 0 */
  double clock;       /* how far CVODE has come */
  int64_t steps;      /* since the last output */
  int32_t recoveries; /* likewise */
  cw_status callback; /* the first error in a callback */
};

static cw_strides strides_of(const cw_integrator *integrator, int64_t per_cell) {
  return cw_layout_strides(integrator->algebra.layout, integrator->size, per_cell);
}

static cw_state state_of(const cw_integrator *integrator, double clock, N_Vector y) {
  return (cw_state){.time = integrator->origin + clock,
                    .paces = integrator->stage > 0 ? integrator->paces : NULL,
                    .y = integrator->algebra.numbers(y),
                    .strides = strides_of(integrator, integrator->problem->info.species)};
}

static int right_hand_side(sunrealtype clock, N_Vector y, N_Vector f, void *data) {
  cw_integrator *integrator = data;
  const cw_state state = state_of(integrator, clock, y);
  integrator->callback =
      cw_kinetics_rhs(integrator->kinetics, &state, integrator->algebra.numbers(f), state.strides);
  return integrator->callback == CW_OK ? 0 : -1;
}

static int jacobian(sunrealtype clock, N_Vector y, N_Vector f, SUNMatrix matrix, void *data,
                    N_Vector spare1, N_Vector spare2, N_Vector spare3) {
  (void)f, (void)spare1, (void)spare2, (void)spare3;
  cw_integrator *integrator = data;
  const cw_state state = state_of(integrator, clock, y);
  const cw_mechanism_info *info = &integrator->problem->info;
  integrator->callback =
      cw_kinetics_jacobian(integrator->kinetics, &state, integrator->algebra.entries(matrix, info),
                           strides_of(integrator, info->entries));
  return integrator->callback == CW_OK ? 0 : -1;
}

/* CVODE's own function for these goes through a spare vector, which costs a pass. */
static int error_weights(N_Vector y, N_Vector weights, void *data) {
  const cw_problem *problem = ((const cw_integrator *)data)->problem;
  N_VAbs(y, weights);
  N_VScale(problem->rtol, weights, weights);
  N_VAddConst(weights, problem->atol, weights);
  N_VInv(weights, weights);
  return 0;
}

static int64_t steps_per_call(const cw_problem *problem) {
  return cw_min(STEPS_PER_CALL, problem->max_steps);
}

/* Makes CVODE, silent: its return codes say all that is needed. */
static bool create_cvode(cw_integrator *made) {
#if SUNDIALS_VERSION_MAJOR >= 7
  SUNContext_ClearErrHandlers(made->sundials);
#endif
  made->cvode = CVodeCreate(CV_BDF, made->sundials);
  if (!made->cvode) return false;
#if SUNDIALS_VERSION_MAJOR < 7
  CVodeSetErrFile(made->cvode, NULL);
#endif
  CVodeSetMaxHnilWarns(made->cvode, -1);
  N_VConst(0, made->algebra.y);
  return CVodeInit(made->cvode, right_hand_side, 0, made->algebra.y) == CV_SUCCESS &&
         CVodeSetLinearSolver(made->cvode, made->algebra.solver, made->algebra.jacobian) == 0;
}

static void configure_cvode(cw_integrator *made) {
  const cw_problem *problem = made->problem;
  void *cvode = made->cvode;
  CVodeSetUserData(cvode, made);
  CVodeSetJacFn(cvode, jacobian);
  CVodeWFtolerances(cvode, error_weights);
  CVodeSetMaxNumSteps(cvode, steps_per_call(problem));
  if (problem->info.depends_on_time) CVodeSetMaxStep(cvode, LONGEST_DIURNAL_STEP);
  if (problem->solver == CW_RUN_KLU) return;
  /* CVODE's defaults spare the set-up, which costs about two solves for LU and nothing for
   * BiCGStab. A fresh matrix and a step that follows the error closely save a fifth to a half of
   * the Newton iterations. */
  const long steps_per_matrix = problem->solver == CW_RUN_LU ? 5 : 1;
  CVodeSetLSetupFrequency(cvode, steps_per_matrix);
  CVodeSetJacEvalFrequency(cvode, steps_per_matrix);
  CVodeSetEtaFixedStepBounds(cvode, 0, 1.1);
  CVodeSetNonlinConvCoef(cvode, 0.3);
}

static cw_status create_parts(cw_integrator *made, cw_backend backend, int32_t device) {
  const cw_mechanism_info *info = &made->problem->info;
  const cw_context_options options = {
      .backend = backend, .device = device, .threads = 1, .own_stream = true};
  CW_TRY(cw_context_create(&options, &made->context));
  CW_TRY(cw_kinetics_create(made->context, made->problem->mechanism, &made->kinetics));
  made->arena.context = made->context;
  made->buffer =
      cw_arena_take(&made->arena, CW_PINNED, made->size * cw_max(info->species, info->conditions),
                    sizeof(double));
  const cw_space space = cw_context_space(made->context);
  made->conditions =
      cw_arena_take(&made->arena, space, made->size * info->conditions, sizeof(double));
  made->paces = cw_arena_take(&made->arena, space, made->size, sizeof(double));
  double *times = CW_NEW(&made->arena, double, 4 * made->size);
  CW_TRY(made->arena.status);
  made->stages = (cw_stages){made->size, times, times + made->size, times + 2 * made->size,
                             times + 3 * made->size};
  if (SUNContext_Create(CW_NO_COMM, &made->sundials) != 0)
    return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for SUNDIALS");
  CW_TRY(made->problem->solver == CW_RUN_KLU
             ? cw_klu_algebra(info, made->sundials, &made->algebra)
             : cw_batch_algebra(made->problem, made->context, made->size, made->sundials,
                                &made->algebra));
  if (!create_cvode(made))
    return CW_FAIL(CW_ERROR_MEMORY, "out of memory for CVODE; a smaller --group needs less");
  configure_cvode(made);
  return CW_OK;
}

cw_status cw_integrator_create(const cw_problem *problem, cw_backend backend, int32_t device,
                               int64_t size, cw_integrator **integrator) {
  *integrator = NULL;
  cw_integrator *made = calloc(1, sizeof *made);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for an integrator");
  made->problem = problem;
  made->size = size;
  const cw_status status = create_parts(made, backend, device);
  if (status == CW_OK)
    *integrator = made;
  else
    cw_integrator_destroy(made);
  return status;
}

void cw_integrator_destroy(cw_integrator *integrator) {
  if (!integrator) return;
  CVodeFree(&integrator->cvode);
  cw_algebra_free(&integrator->algebra);
  if (integrator->sundials) SUNContext_Free(&integrator->sundials);
  cw_kinetics_destroy(integrator->kinetics);
  cw_arena_free(&integrator->arena);
  cw_context_destroy(integrator->context);
  free(integrator);
}

static int64_t cell_at(const cw_integrator *integrator, int64_t place) {
  return integrator->group.cells[cw_min(place, integrator->group.count - 1)];
}

static void gather(const cw_integrator *integrator, const double *from, int64_t per_cell) {
  const cw_strides to = strides_of(integrator, per_cell);
  for (int64_t place = 0; place < integrator->size; place++) {
    const double *values = from + cell_at(integrator, place) * per_cell;
    for (int64_t i = 0; i < per_cell; i++)
      integrator->buffer[place * to.cell + i * to.entry] = values[i];
  }
}

static void scatter(const cw_integrator *integrator, double *to, int64_t per_cell) {
  const cw_strides from = strides_of(integrator, per_cell);
  for (int64_t place = 0; place < integrator->group.count; place++) {
    double *values = to + cell_at(integrator, place) * per_cell;
    for (int64_t i = 0; i < per_cell; i++)
      values[i] = integrator->buffer[place * from.cell + i * from.entry];
  }
}

cw_status cw_integrator_start(cw_integrator *integrator, const cw_grid *grid, cw_cell_list group,
                              double time, double stop) {
  const cw_mechanism_info *info = &grid->info;
  integrator->grid = grid;
  integrator->group = group;
  integrator->earlier = (cw_effort){0};
  integrator->running = false;
  integrator->stop = stop;
  integrator->target = time;
  for (int64_t place = 0; place < integrator->size; place++)
    integrator->stages.offsets[place] =
        grid->conditions[cell_at(integrator, place) * info->conditions + CW_TIME_OFFSET];
  gather(integrator, grid->y, info->species);
  return cw_copy(integrator->context, integrator->algebra.numbers(integrator->algebra.y),
                 integrator->buffer, integrator->size * info->species * sizeof(double));
}

static int64_t count_of(const cw_integrator *integrator, int (*getter)(void *, long *)) {
  long count = 0;
  if (integrator->running) getter(integrator->cvode, &count);
  return count;
}

cw_effort cw_integrator_effort(const cw_integrator *integrator) {
  cw_effort effort = {.steps = count_of(integrator, CVodeGetNumSteps),
                      .jacobians = count_of(integrator, CVodeGetNumJacEvals),
                      .setups = count_of(integrator, CVodeGetNumLinSolvSetups),
                      .solves = count_of(integrator, CVodeGetNumNonlinSolvIters)};
  cw_effort_add(&effort, integrator->earlier, 1);
  return effort;
}

/* In a stage, each cell's start is part of its offset. */
static cw_status set_conditions(cw_integrator *integrator) {
  const int32_t conditions = integrator->problem->info.conditions;
  const cw_strides strides = strides_of(integrator, conditions);
  const size_t bytes = integrator->size * sizeof(double);
  gather(integrator, integrator->grid->conditions, conditions);
  if (integrator->stage > 0) {
    double *offsets = integrator->buffer + CW_TIME_OFFSET * strides.entry;
    for (int64_t place = 0; place < integrator->size; place++)
      offsets[place * strides.cell] += integrator->stages.from[place];
    CW_TRY(cw_copy(integrator->context, integrator->paces, integrator->stages.paces, bytes));
  }
  CW_TRY(
      cw_copy(integrator->context, integrator->conditions, integrator->buffer, conditions * bytes));
  return cw_kinetics_set_conditions(integrator->kinetics, integrator->size, integrator->conditions,
                                    strides);
}

/* Makes CVODE forget its history, and go on from the present concentrations and clock. */
static cw_status reinitialize(cw_integrator *integrator) {
  integrator->earlier = cw_integrator_effort(integrator);
  const double stop =
      integrator->stage > 0 ? integrator->stage : integrator->stop - integrator->origin;
  integrator->running =
      CVodeReInit(integrator->cvode, integrator->clock, integrator->algebra.y) == CV_SUCCESS &&
      CVodeSetStopTime(integrator->cvode, stop) == CV_SUCCESS;
  return integrator->running ? CW_OK : CW_FAIL(CW_ERROR_ARGUMENT, "CVODE cannot be restarted");
}

/* Starts afresh on a stage of this length, or else at `time`. */
static cw_status restart(cw_integrator *integrator, double stage, double time) {
  integrator->stage = stage;
  integrator->origin = stage > 0 ? 0 : time;
  integrator->clock = 0;
  integrator->steps = 0;
  integrator->recoveries = 0;
  CW_TRY(set_conditions(integrator));
  return reinitialize(integrator);
}

static cw_status aim_at(cw_integrator *integrator, double target) {
  const double now = integrator->target;
  integrator->target = target;
  if (integrator->problem->info.depends_on_time &&
      cw_stages_begin(&integrator->stages, now, target))
    return restart(integrator, cw_stages_next(&integrator->stages, target), now);
  return integrator->running && integrator->stage == 0 ? CW_OK : restart(integrator, 0, now);
}

/* Whether a call that used up its steps, and came from `before`, shows that more would not help. */
static cw_cause judge_pause(cw_integrator *integrator, double before) {
  const cw_problem *problem = integrator->problem;
  const double mean_step = (integrator->clock - before) / (double)steps_per_call(problem);
  if (mean_step <= 5e-16 * before) return CW_STEP_COLLAPSED;
  const bool held_back = problem->info.depends_on_time && mean_step > LONGEST_DIURNAL_STEP / 2;
  if (!held_back) integrator->steps += steps_per_call(problem);
  return integrator->steps >= problem->max_steps ? CW_TOO_MANY_STEPS : CW_RUNNING;
}

cw_status cw_integrator_advance(cw_integrator *integrator, double time, cw_fate *reached) {
  if (time != integrator->target) CW_TRY(aim_at(integrator, time));
  const double before = integrator->clock;
  const bool staged = integrator->stage > 0;
  const int flag = CVode(integrator->cvode, staged ? integrator->stage : time - integrator->origin,
                         integrator->algebra.y, &integrator->clock, CV_NORMAL);
  CW_TRY(integrator->callback);
  const double now = staged ? cw_stages_mean_time(&integrator->stages, integrator->clock)
                            : integrator->origin + integrator->clock;
  *reached = (cw_fate){.time = fmin(now, nextafter(time, -INFINITY))};
  if (flag >= 0) {
    const double next = staged ? cw_stages_next(&integrator->stages, time) : 0;
    if (next > 0) return restart(integrator, next, now);
    integrator->steps = integrator->recoveries = 0;
    reached->time = time;
    return CW_OK;
  }
  if (flag == CV_TOO_MUCH_WORK) {
    reached->cause = judge_pause(integrator, before);
    return CW_OK;
  }
  /* At a sudden change CVODE gives up before its step is short enough; a fresh start gets by. */
  if ((flag == CV_ERR_FAILURE || flag == CV_CONV_FAILURE) && integrator->clock > 0 &&
      integrator->recoveries++ < RECOVERIES)
    return reinitialize(integrator);
  reached->cause = CW_NO_CONVERGENCE;
  CW_TRY(cw_context_synchronize(integrator->context)); /* a fault of the device is no cell's */
  if (flag == CV_MEM_FAIL) return CW_FAIL(CW_ERROR_MEMORY, "out of memory in CVODE");
  if ((flag == CV_LINIT_FAIL || flag == CV_LSETUP_FAIL || flag == CV_LSOLVE_FAIL) &&
      integrator->problem->solver != CW_RUN_KLU)
    return CW_FAIL(CW_ERROR_MEMORY, "the linear solver stopped: %s", cw_last_error());
  return CW_OK;
}

cw_status cw_integrator_read(cw_integrator *integrator, double *y) {
  const int64_t species = integrator->problem->info.species;
  CW_TRY(cw_copy(integrator->context, integrator->buffer,
                 integrator->algebra.numbers(integrator->algebra.y),
                 integrator->size * species * sizeof(double)));
  scatter(integrator, y, species);
  return CW_OK;
}

int64_t cw_integrator_suspect(cw_integrator *integrator) {
  if (integrator->problem->solver == CW_RUN_KLU) return -1;
  N_Vector errors = integrator->algebra.y;
  N_Vector weights = N_VClone(errors);
  if (!weights) return -1;
  CVodeGetEstLocalErrors(integrator->cvode, errors);
  CVodeGetErrWeights(integrator->cvode, weights);
  const int64_t place = N_VCellwise_WorstCell(errors, weights);
  N_VDestroy(weights);
  return cw_min(place, integrator->group.count - 1);
}
