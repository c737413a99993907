/* CVODE as models have used it with KLU: a serial vector and one block-diagonal sparse matrix. The
 * cellwise solver takes KLU's place with no other change. */
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_klu.h>

#include "boxes.h"

typedef struct {
  cw_kinetics *kinetics;
  cw_mechanism_info info;
  int64_t cells;
} model;

static const cw_strides packed = {0};

static int rhs(double t, N_Vector y, N_Vector f, void *user) {
  const model *m = user;
  const cw_state state = {.time = t, .y = NV_DATA_S(y)};
  return cw_kinetics_rhs(m->kinetics, &state, NV_DATA_S(f), packed) == CW_OK ? 0 : -1;
}

/* CVODE erases the indices along with the values. */
static int jacobian(double t, N_Vector y, N_Vector f, SUNMatrix J, void *user, N_Vector work1,
                    N_Vector work2, N_Vector work3) {
  (void)f, (void)work1, (void)work2, (void)work3;
  const model *m = user;
  const int32_t species = m->info.species;
  const int32_t entries = m->info.entries;
  for (sunindextype cell = 0; cell < m->cells; cell++) {
    for (int32_t row = 0; row <= species; row++)
      SM_INDEXPTRS_S(J)[cell * species + row] = cell * entries + m->info.row_starts[row];
    for (int32_t k = 0; k < entries; k++)
      SM_INDEXVALS_S(J)[cell * entries + k] = cell * species + m->info.columns[k];
  }
  const cw_state state = {.time = t, .y = NV_DATA_S(y)};
  return cw_kinetics_jacobian(m->kinetics, &state, SM_DATA_S(J), packed) == CW_OK ? 0 : -1;
}

effort integrate_sparse(const boxes *problem, const cw_sundials_options *options, double *state) {
  model m = {.cells = problem->cells};
  cw_mechanism_describe(problem->mechanism, &m.info);
  cw_context *host = NULL;
  CHECK(cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CPU}, &host));
  CHECK(cw_kinetics_create(host, problem->mechanism, &m.kinetics));
  CHECK(cw_kinetics_set_conditions(m.kinetics, m.cells, problem->conditions, (cw_strides){0, 1}));

  SUNContext sunctx = NULL;
  CHECK(SUNContext_Create(CW_NO_COMM, &sunctx));
  const sunindextype unknowns = m.cells * m.info.species;
  N_Vector y = N_VMake_Serial(unknowns, state, sunctx);
  SUNMatrix A = SUNSparseMatrix(unknowns, unknowns, m.cells * m.info.entries, CSR_MAT, sunctx);
  require(y && A, "allocating the vector and the matrix");
  SUNLinearSolver solver = options ? SUNLinSol_CellwiseWithOptions(y, A, m.cells, options, sunctx)
                                   : SUNLinSol_KLU(y, A, sunctx);
  require(solver, "making the solver");
  if (!options) SUNLinSol_KLUSetOrdering(solver, 0); /* AMD, its best order for chemistry */

  const effort spent = run_cvode(problem, y, A, solver, rhs, jacobian, &m);

  SUNLinSolFree(solver);
  SUNMatDestroy(A);
  N_VDestroy(y);
  SUNContext_Free(&sunctx);
  cw_kinetics_destroy(m.kinetics);
  cw_context_destroy(host);
  return spent;
}
