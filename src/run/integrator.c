/* CVODE's own clock starts at 0, where it can resolve the tiny first steps after a restart. A group
 * smaller than the integrator is filled up with copies of its last cell. */
#include "run/integrator.h"

#include <cvode/cvode.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"

enum { STEPS_PER_CALL = 200, VECTORS = 24 };

/* In the dark nothing changes, and an unbounded step could cross the whole of the next day. */
static const double LONGEST_DIURNAL_STEP = 1800;

struct cw_integrator {
  const cw_problem *problem;
  int64_t size;
  cw_layout layout;
  cw_context *context;
  cw_kinetics *kinetics;
  SUNContext sundials;
  cw_algebra algebra;
  void *cvode;
  double *staged; /* concentrations or conditions, on their way to or from the back end */
  cw_arena arena;

  cw_group group;
  double origin;      /* the time at which CVODE's clock is 0 */
  double clock;       /* how far CVODE has come */
  int64_t steps;      /* since the last output */
  cw_status callback; /* the first error in a callback */
};

static cw_strides strides_of(const cw_integrator *integrator, int64_t per_cell) {
  return integrator->layout == CW_CELL_MAJOR ? (cw_strides){per_cell, 1}
                                             : (cw_strides){1, integrator->size};
}

static cw_state state_of(const cw_integrator *integrator, double clock, N_Vector y) {
  return (cw_state){.time = integrator->origin + clock,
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
  const cw_mechanism_info *info = &integrator->problem->info;
  const cw_state state = state_of(integrator, clock, y);
  integrator->callback =
      cw_kinetics_jacobian(integrator->kinetics, &state, integrator->algebra.entries(matrix, info),
                           strides_of(integrator, info->entries));
  return integrator->callback == CW_OK ? 0 : -1;
}

static double *overwrite(SUNMatrix matrix, const cw_mechanism_info *info) {
  (void)info;
  return SUNMatrix_Cellwise_Overwrite(matrix);
}

static cw_solver_options solver_options(const cw_problem *problem) {
  return (cw_solver_options){.method =
                                 problem->solver == CW_RUN_LU ? CW_METHOD_LU : CW_METHOD_BICGSTAB};
}

static cw_status create_algebra(cw_integrator *made) {
  const cw_problem *problem = made->problem;
  cw_algebra *algebra = &made->algebra;
  if (problem->solver == CW_RUN_KLU) return cw_klu_algebra(&problem->info, made->sundials, algebra);
  *algebra = (cw_algebra){.numbers = N_VCellwise_Data, .entries = overwrite};
  N_Vector first = N_VNew_Cellwise(made->context, made->size, problem->info.species, made->layout,
                                   made->sundials);
  if (!first) return CW_ERROR_MEMORY;
  algebra->y = N_VClone(first); /* only clones fuse their operations */
  N_VDestroy(first);
  if (algebra->y)
    algebra->jacobian =
        SUNMatrix_Cellwise(made->context, problem->plan, made->size, made->layout, made->sundials);
  if (algebra->jacobian)
    algebra->solver = SUNLinSol_CellwiseWithOptions(
        algebra->y, algebra->jacobian, made->size,
        &(cw_sundials_options){.solver = solver_options(problem), .asynchronous = true},
        made->sundials);
  return algebra->solver ? CW_OK : CW_ERROR_MEMORY;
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
  CVodeSStolerances(cvode, problem->rtol, problem->atol);
  CVodeSetMaxNumSteps(cvode, STEPS_PER_CALL);
  if (problem->info.depends_on_time) CVodeSetMaxStep(cvode, LONGEST_DIURNAL_STEP);
}

static cw_status create_parts(cw_integrator *made, cw_backend backend, int32_t device) {
  const cw_mechanism_info *info = &made->problem->info;
  const cw_context_options options = {
      .backend = backend, .device = device, .threads = 1, .own_stream = true};
  CW_TRY(cw_context_create(&options, &made->context));
  CW_TRY(cw_kinetics_create(made->context, made->problem->mechanism, &made->kinetics));
  made->arena.context = made->context;
  made->staged =
      cw_arena_take(&made->arena, CW_PINNED, made->size * cw_max(info->species, info->conditions),
                    sizeof(double));
  CW_TRY(made->arena.status);
  if (SUNContext_Create(0, &made->sundials) != 0)
    return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for SUNDIALS");
  CW_TRY(create_algebra(made));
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
  made->layout = backend == CW_BACKEND_CPU ? CW_SPECIES_MAJOR : CW_CELL_MAJOR;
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
  if (integrator->algebra.solver) SUNLinSolFree(integrator->algebra.solver);
  if (integrator->algebra.jacobian) SUNMatDestroy(integrator->algebra.jacobian);
  if (integrator->algebra.y) N_VDestroy(integrator->algebra.y);
  if (integrator->sundials) SUNContext_Free(&integrator->sundials);
  cw_kinetics_destroy(integrator->kinetics);
  cw_arena_free(&integrator->arena);
  cw_context_destroy(integrator->context);
  free(integrator);
}

static void gather(const cw_integrator *integrator, const double *from, int64_t per_cell) {
  const cw_group group = integrator->group;
  const cw_strides to = strides_of(integrator, per_cell);
  for (int64_t place = 0; place < integrator->size; place++) {
    const double *values = from + group.cells[cw_min(place, group.count - 1)] * per_cell;
    for (int64_t i = 0; i < per_cell; i++)
      integrator->staged[place * to.cell + i * to.entry] = values[i];
  }
}

cw_status cw_integrator_start(cw_integrator *integrator, const cw_grid *grid, cw_group group,
                              double time, double stop) {
  const cw_mechanism_info *info = &grid->info;
  integrator->group = group;
  integrator->origin = time;
  integrator->clock = 0;
  integrator->steps = 0;
  gather(integrator, grid->conditions, info->conditions);
  CW_TRY(cw_kinetics_set_conditions(integrator->kinetics, integrator->size, integrator->staged,
                                    strides_of(integrator, info->conditions)));
  CW_TRY(cw_context_synchronize(integrator->context));
  gather(integrator, grid->y, info->species);
  CW_TRY(cw_copy(integrator->context, integrator->algebra.numbers(integrator->algebra.y),
                 integrator->staged, integrator->size * info->species * sizeof(double)));
  if (CVodeReInit(integrator->cvode, 0, integrator->algebra.y) != CV_SUCCESS ||
      CVodeSetStopTime(integrator->cvode, stop - time) != CV_SUCCESS)
    return CW_FAIL(CW_ERROR_ARGUMENT, "CVODE cannot start at time %g", time);
  return CW_OK;
}

/* Whether a call that used up its steps, and came from `before`, shows that more would not help. */
static cw_cause judge_pause(cw_integrator *integrator, double before) {
  const cw_problem *problem = integrator->problem;
  if (integrator->clock - before <= 1e-13 * before) return CW_STEP_COLLAPSED;
  if (integrator->clock - before < 0.5 * STEPS_PER_CALL * LONGEST_DIURNAL_STEP ||
      !problem->info.depends_on_time)
    integrator->steps += STEPS_PER_CALL;
  return integrator->steps >= problem->max_steps ? CW_TOO_MANY_STEPS : CW_RUNNING;
}

cw_status cw_integrator_advance(cw_integrator *integrator, double time, cw_fate *reached) {
  const double before = integrator->clock;
  const int flag = CVode(integrator->cvode, time - integrator->origin, integrator->algebra.y,
                         &integrator->clock, CV_NORMAL);
  CW_TRY(integrator->callback);
  *reached = (cw_fate){.time = time};
  if (flag >= 0) {
    integrator->steps = 0;
    return CW_OK;
  }
  reached->time = fmin(integrator->origin + integrator->clock, nextafter(time, -INFINITY));
  if (flag == CV_TOO_MUCH_WORK) {
    reached->cause = judge_pause(integrator, before);
    return CW_OK;
  }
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
  const cw_strides from = strides_of(integrator, species);
  CW_TRY(cw_copy(integrator->context, integrator->staged,
                 integrator->algebra.numbers(integrator->algebra.y),
                 integrator->size * species * sizeof(double)));
  for (int64_t place = 0; place < integrator->group.count; place++) {
    double *values = y + integrator->group.cells[place] * species;
    for (int64_t i = 0; i < species; i++)
      values[i] = integrator->staged[place * from.cell + i * from.entry];
  }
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

void cw_integrator_count(const cw_integrator *integrator, cw_effort *effort) {
  int (*const getters[])(void *, long *) = {CVodeGetNumSteps, CVodeGetNumRhsEvals,
                                            CVodeGetNumJacEvals, CVodeGetNumLinSolvSetups,
                                            CVodeGetNumNonlinSolvIters};
  int64_t *const sums[] = {&effort->steps, &effort->evaluations, &effort->jacobians,
                           &effort->setups, &effort->solves};
  for (size_t i = 0; i < sizeof sums / sizeof *sums; i++) {
    long count = 0;
    getters[i](integrator->cvode, &count);
#pragma omp atomic
    *sums[i] += count * integrator->group.count;
  }
}

cw_status cw_integrator_bytes_per_cell(const cw_problem *problem, const cw_context *context,
                                       int64_t *bytes) {
  enum { CELLS = 16384 };
  const cw_solver_options options = solver_options(problem);
  cw_solver *solver = NULL;
  CW_TRY(cw_solver_create(context, problem->plan, &options, &solver));
  const cw_status status = cw_solver_memory(solver, CELLS, bytes);
  cw_solver_destroy(solver);
  const int64_t numbers = VECTORS * problem->info.species + 2 * problem->info.entries;
  *bytes = *bytes / CELLS + cw_kinetics_bytes_per_cell(problem->mechanism) +
           numbers * (int64_t)sizeof(double);
  return status;
}
