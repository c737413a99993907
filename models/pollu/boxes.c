#include "boxes.h"

#include <math.h>
#include <omp.h>

double *default_conditions(const cw_mechanism *mechanism) {
  cw_mechanism_info info;
  cw_mechanism_describe(mechanism, &info);
  double *conditions = malloc(info.conditions * sizeof *conditions);
  require(conditions, "allocating the conditions");
  for (int32_t k = 0; k < info.conditions; k++) conditions[k] = info.condition[k].value;
  conditions[CW_TEMPERATURE] = 298;
  conditions[CW_PRESSURE] = 101325;
  conditions[CW_TIME_OFFSET] = 12 * 3600;
  return conditions;
}

double *varied_state(const boxes *problem, int64_t every, cw_layout layout) {
  cw_mechanism_info info;
  cw_mechanism_describe(problem->mechanism, &info);
  const cw_strides strides = cw_layout_strides(layout, problem->cells, info.species);
  double *state = malloc(problem->cells * info.species * sizeof *state);
  require(state, "allocating the concentrations");
  for (int64_t cell = 0; cell < problem->cells; cell++)
    for (int32_t k = 0; k < info.species; k++)
      state[cell * strides.cell + k * strides.entry] =
          info.initial[k] * exp2(sin((double)(cell * every) * (k + 1)));
  return state;
}

effort run_cvode(const boxes *problem, N_Vector y, SUNMatrix A, SUNLinearSolver solver, CVRhsFn rhs,
                 CVLsJacFn jacobian, void *model) {
  void *cvode = CVodeCreate(CV_BDF, y->sunctx);
  CHECK(CVodeInit(cvode, rhs, 0, y));
  CHECK(CVodeSetUserData(cvode, model));
  CHECK(CVodeSStolerances(cvode, problem->rtol, problem->atol));
  CHECK(CVodeSetMaxNumSteps(cvode, 10000));
  CHECK(CVodeSetLinearSolver(cvode, solver, A));
  CHECK(CVodeSetJacFn(cvode, jacobian));

  const double start = omp_get_wtime();
  double reached = 0;
  CHECK(CVode(cvode, problem->end, y, &reached, CV_NORMAL));
  effort spent = {.seconds = omp_get_wtime() - start};
  CHECK(CVodeGetNumSteps(cvode, &spent.steps));
  CVodeFree(&cvode);
  return spent;
}
