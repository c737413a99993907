/* The SUNLinearSolver: SUNDIALS' calls, tolerances and return codes in terms of a cw_solver. */
#include <math.h>

#include "matrices.h"
#include "ranks.h"

typedef struct {
  cw_solver_options options;
  cw_access access;
  N_Vector ranks;
  cw_member relative;     /* of the batch vector, if there is one */
  double tolerance_share; /* from SUNDIALS' tolerance to one cell's */
  cw_reading reading;
  cw_solver *solver;
  const cw_plan *plan; /* which `solver` keeps alive */
  bool asynchronous;
  bool initialized;
  bool set_up;
  bool zero_guess;
  N_Vector weights;
  int last_flag;
} linear_solver;

static bool is_iterative(const linear_solver *self) {
  return self->options.method == CW_METHOD_BICGSTAB || self->options.method == CW_METHOD_CG;
}

/* CVODE asks when the solver is attached, to learn whether to pass a tolerance. It asks again
 * before each Jacobian, and zeroes the matrix only for a direct solver. Callbacks written for KLU
 * add into the matrix and rely on that, so once initialised every method answers as one. */
static SUNLinearSolver_Type get_type(SUNLinearSolver S) {
  const linear_solver *self = S->content;
  return is_iterative(self) && !self->initialized ? SUNLINEARSOLVER_MATRIX_ITERATIVE
                                                  : SUNLINEARSOLVER_DIRECT;
}

static SUNLinearSolver_ID get_id(SUNLinearSolver S) {
  (void)S;
  return SUNLINEARSOLVER_CUSTOM;
}

/* Runs again at each restart of the integrator, so the analysis stays. It comes before the first
 * callback, which must not get a vector that has no memory. */
static int initialize(SUNLinearSolver S) {
  linear_solver *self = S->content;
  self->initialized = true;
  cw_family *family = self->relative.family;
  const cw_status status = cw_ranks_agree(self->ranks, family ? family->status : CW_OK);
  return self->last_flag = status == CW_OK ? 0 : CW_SOLVER_FATAL;
}

static int set_scaling_vectors(SUNLinearSolver S, N_Vector residual, N_Vector solution) {
  (void)solution;
  ((linear_solver *)S->content)->weights = residual;
  return 0;
}

static int set_zero_guess(SUNLinearSolver S, sunbooleantype zero) {
  ((linear_solver *)S->content)->zero_guess = zero;
  return 0;
}

static sunindextype get_last_flag(SUNLinearSolver S) {
  return ((const linear_solver *)S->content)->last_flag;
}

static cw_status find_kind(SUNMatrix A, const cw_batch_shape *shape, const cw_matrix_kind **kind) {
  REQUIRE(A, "the cellwise solver needs a matrix, not NULL");
  const SUNMatrix_ID id = A->ops->getid ? SUNMatGetID(A) : SUNMATRIX_CUSTOM;
  *kind = cw_store_of(A)             ? &cw_block_matrix_kind
          : id == SUNMATRIX_SPARSE   ? &cw_sparse_matrix_kind
          : id == SUNMATRIX_CUSPARSE ? &cw_cusparse_matrix_kind
                                     : NULL;
  REQUIRE(*kind,
          "the matrix must be a SUNMatrix_Cellwise, a SUNSparseMatrix or a block-CSR "
          "SUNMatrix_cuSparse");
  return (*kind)->check(A, shape);
}

/* The code for the integrator: 0, `recoverable` if cells have failed, or fatal. All ranks get the
 * worst of their codes, or they would part ways and hang. */
static int conclude(linear_solver *self, cw_status status, int recoverable) {
  enum { FINE, RECOVERABLE, FATAL };
  cw_cell_report first;
  int64_t failed = 0;
  if (status == CW_OK) status = cw_solver_failures(self->solver, 1, &first, &failed);
  const int own = status != CW_OK ? FATAL : failed > 0 ? RECOVERABLE : FINE;
  const int worst = (int)cw_ranks_max(self->ranks, own);
  if (worst > own)
    cw_set_error("the linear solver has failed on another MPI rank");
  else if (own == RECOVERABLE)
    cw_set_error("%" PRId64 " of %" PRId64 " cells failed; the first is cell %" PRId64 ": %s",
                 failed, self->access.shape.cells, first.cell, cw_cell_status_name(first.status));
  return self->last_flag = worst == FATAL ? CW_SOLVER_FATAL : worst == FINE ? 0 : recoverable;
}

static cw_status set_up_cells(linear_solver *self, SUNMatrix A) {
  const cw_matrix_kind *kind = NULL;
  self->set_up = false;
  TRY(find_kind(A, &self->access.shape, &kind));
  TRY(kind->read(A, &self->access, &self->reading));
  if (!self->solver || self->plan != self->reading.plan) {
    cw_solver_destroy(self->solver);
    self->solver = NULL;
    self->plan = self->reading.plan;
    TRY(cw_solver_create(self->access.shape.context, self->plan, &self->options, &self->solver));
  }
  TRY(cw_solver_setup(self->solver, &self->reading.matrices));
  self->set_up = true;
  return CW_OK;
}

static int setup(SUNLinearSolver S, SUNMatrix A) {
  linear_solver *self = S->content;
  const int code = conclude(self, set_up_cells(self, A), SUNLS_LUFACT_FAIL);
  if (!is_iterative(self)) cw_values_share(&self->reading.borrowed, NULL);
  return code;
}

static cw_status solve_cells(linear_solver *self, N_Vector x, N_Vector b, double tolerance) {
  REQUIRE(self->set_up, "SUNLinSolSolve needs a successful SUNLinSolSetup first");
  const cw_batch_shape *shape = &self->access.shape;
  const bool iterative = is_iterative(self);
  cw_vectors vectors = {.strides = cw_layout_strides(shape->layout, shape->cells, shape->species),
                        .absolute_tolerance = iterative ? tolerance * self->tolerance_share : 0,
                        .guess = iterative && !self->zero_guess};
  double *right_side = NULL;
  double *weights = NULL;
  const cw_loan loan = vectors.guess || x == b ? CW_FOR_NOW : CW_TO_OVERWRITE;
  TRY(cw_access_array(&self->access, x, loan, &vectors.x));
  TRY(cw_access_array(&self->access, b, CW_FOR_NOW, &right_side));
  if (iterative && self->weights)
    TRY(cw_access_array(&self->access, self->weights, CW_FOR_NOW, &weights));
  vectors.b = right_side;
  vectors.weights = weights;
  return cw_solver_solve(self->solver, &vectors);
}

static int solve(SUNLinearSolver S, SUNMatrix A, N_Vector x, N_Vector b, double tolerance) {
  (void)A;
  linear_solver *self = S->content;
  const cw_status status = solve_cells(self, x, b, tolerance);
  self->zero_guess = false;
  if (self->asynchronous && status == CW_OK && cw_is_batch_vector(x) &&
      cw_family_of(x)->shape.context == self->access.shape.context && !self->ranks)
    return self->last_flag = 0;
  return conclude(self, status, is_iterative(self) ? SUNLS_CONV_FAIL : SUNLS_PACKAGE_FAIL_REC);
}

static int destroy(SUNLinearSolver S) {
  if (!S) return 0;
  linear_solver *self = S->content;
  if (self) {
    cw_solver_destroy(self->solver);
    cw_values_share(&self->reading.borrowed, NULL);
    cw_reading_forget_pattern(&self->reading);
    free(self->reading.downloaded);
    if (self->ranks) N_VDestroy(self->ranks);
    cw_family_leave(&self->relative);
    cw_access_close(&self->access);
  }
  free(self);
  SUNLinSolFreeEmpty(S);
  return 0;
}

static cw_status create(N_Vector y, SUNMatrix A, int64_t cells, cw_sundials_options options,
                        SUNContext sunctx, SUNLinearSolver *S) {
  REQUIRE(sunctx, "the cellwise solver needs a SUNContext, not NULL");
  REQUIRE((unsigned)options.solver.method <= CW_METHOD_CG, "unknown method %d",
          options.solver.method);
  *S = SUNLinSolNewEmpty(sunctx);
  NEED(*S);
  linear_solver *self = (*S)->content = calloc(1, sizeof *self);
  NEED(self);
  *(*S)->ops = (struct _generic_SUNLinearSolver_Ops){.gettype = get_type,
                                                     .getid = get_id,
                                                     .setscalingvectors = set_scaling_vectors,
                                                     .setzeroguess = set_zero_guess,
                                                     .initialize = initialize,
                                                     .setup = setup,
                                                     .solve = solve,
                                                     .lastflag = get_last_flag,
                                                     .free = destroy};
  self->options = options.solver;
  self->asynchronous = options.asynchronous;
  if (!is_iterative(self)) self->options.method = CW_METHOD_LU;
  if (!options.context && cw_store_of(A)) options.context = cw_store_of(A)->context;
  TRY(cw_access_open(&self->access, options.context, CW_BACKEND_AUTO, y, cells, options.layout));
  N_Vector local = cw_local_vector(y);
  if (cw_is_batch_vector(local)) cw_family_join(&self->relative, cw_member_of(local));
  self->tolerance_share = options.tolerance_is_per_cell
                              ? 1
                              : sqrt((double)self->access.shape.species / (double)N_VGetLength(y));
  const cw_matrix_kind *kind = NULL;
  return find_kind(A, &self->access.shape, &kind);
}

SUNLinearSolver SUNLinSol_CellwiseWithOptions(N_Vector y, SUNMatrix A, int64_t cells,
                                              const cw_sundials_options *options,
                                              SUNContext sunctx) {
  if (!y) return FAIL(NULL, "the cellwise solver needs a vector, not NULL");
  N_Vector ranks = NULL;
  if (cw_ranks_open(y, &ranks) != CW_OK) return NULL;
  SUNLinearSolver S = NULL;
  const cw_status own =
      create(y, A, cells, options ? *options : (cw_sundials_options){0}, sunctx, &S);
  if (cw_ranks_agree(ranks, own) == CW_OK && own == CW_OK) {
    ((linear_solver *)S->content)->ranks = ranks;
    return S;
  }
  if (ranks) N_VDestroy(ranks);
  destroy(S);
  return NULL;
}

SUNLinearSolver SUNLinSol_Cellwise(N_Vector y, SUNMatrix A, int64_t cells, SUNContext sunctx) {
  return SUNLinSol_CellwiseWithOptions(y, A, cells, NULL, sunctx);
}

cw_solver *SUNLinSol_Cellwise_Solver(SUNLinearSolver S) {
  if (!S || S->ops->free != destroy) return FAIL(NULL, "this is not a cellwise solver");
  return ((const linear_solver *)S->content)->solver;
}

cw_status SUNLinSol_Cellwise_Failures(SUNLinearSolver S, int64_t capacity, cw_cell_report *failures,
                                      int64_t *count) {
  REQUIRE(count, "SUNLinSol_Cellwise_Failures: count is NULL");
  *count = 0;
  REQUIRE(S && S->ops->free == destroy, "this is not a cellwise solver");
  const linear_solver *self = S->content;
  return self->set_up ? cw_solver_failures(self->solver, capacity, failures, count) : CW_OK;
}
