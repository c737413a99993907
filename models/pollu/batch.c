/* CVODE with the batch vector, the block matrix and the cellwise solver: the whole step stays on
 * the back end. To use kinetics of your own, replace the calls of cw_kinetics. */

#include "boxes.h"

typedef struct {
  cw_kinetics *kinetics;
  cw_strides vector, matrix;
} model;

static int rhs(double t, N_Vector y, N_Vector f, void *user) {
  const model *m = user;
  const cw_state state = {.time = t, .y = N_VCellwise_Data(y), .strides = m->vector};
  return cw_kinetics_rhs(m->kinetics, &state, N_VCellwise_Data(f), m->vector) == CW_OK ? 0 : -1;
}

static int jacobian(double t, N_Vector y, N_Vector f, SUNMatrix J, void *user, N_Vector work1,
                    N_Vector work2, N_Vector work3) {
  (void)f, (void)work1, (void)work2, (void)work3;
  const model *m = user;
  const cw_state state = {.time = t, .y = N_VCellwise_Data(y), .strides = m->vector};
  double *values = SUNMatrix_Cellwise_Overwrite(J);
  return cw_kinetics_jacobian(m->kinetics, &state, values, m->matrix) == CW_OK ? 0 : -1;
}

effort integrate_batch(const boxes *problem, const cw_sundials_options *options, double *state) {
  const cw_context *context = options->context;
  const cw_layout layout = options->layout;
  const int64_t cells = problem->cells;
  cw_mechanism_info info;
  cw_mechanism_describe(problem->mechanism, &info);
  const size_t bytes = cells * info.species * sizeof *state;

  model m = {.vector = cw_layout_strides(layout, cells, info.species),
             .matrix = cw_layout_strides(layout, cells, info.entries)};
  CHECK(cw_kinetics_create(context, problem->mechanism, &m.kinetics));
  CHECK(cw_kinetics_set_conditions(m.kinetics, cells, problem->conditions, (cw_strides){0, 1}));

  SUNContext sunctx = NULL;
  cw_plan *plan = NULL;
  CHECK(SUNContext_Create(CW_NO_COMM, &sunctx));
  CHECK(cw_plan_create_csr(info.species, info.row_starts, info.columns, 0, &plan));
  N_Vector y = N_VNew_Cellwise(context, cells, info.species, layout, sunctx);
  require(y, "N_VNew_Cellwise");
  SUNMatrix A = SUNMatrix_Cellwise(context, plan, cells, layout, sunctx);
  require(A, "SUNMatrix_Cellwise");
  SUNLinearSolver solver = SUNLinSol_CellwiseWithOptions(y, A, cells, options, sunctx);
  require(solver, "SUNLinSol_Cellwise");
  CHECK(cw_copy(context, N_VCellwise_Data(y), state, bytes));

  const effort spent = run_cvode(problem, y, A, solver, rhs, jacobian, &m);
  CHECK(cw_copy(context, state, N_VCellwise_Data(y), bytes));

  SUNLinSolFree(solver);
  SUNMatDestroy(A);
  N_VDestroy(y);
  SUNContext_Free(&sunctx);
  cw_plan_destroy(plan);
  cw_kinetics_destroy(m.kinetics);
  return spent;
}
