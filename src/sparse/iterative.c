/* A x = b for one large system: checking the arguments and holding the vectors. */
#include "cellwise/iterative.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/context.h"
#include "core/error.h"
#include "sparse/iterative.h"

enum { LEAST_DEFAULT_LIMIT = 1000, MOST_DEFAULT_LIMIT = 100000 };

struct cw_iterative {
  cw_arena arena;
  const cw_iterative_operations *operations;
  cw_spmv *product;
  cw_system system; /* less what each solve brings */
  double *b;
  void *workspace;
};

static cw_status prepare(cw_iterative *solver, const cw_sparse *matrix, cw_solver_options options) {
  CW_TRY(cw_spmv_create(matrix, false, &solver->product));
  const cw_space space = cw_context_space(matrix->context);
  const int32_t rows = matrix->csr.rows;
  const bool cg = options.method == CW_METHOD_CG;
  const int64_t limit = cw_min(cw_max(2 * (int64_t)rows, LEAST_DEFAULT_LIMIT), MOST_DEFAULT_LIMIT);
  cw_system *s = &solver->system;
  *s = (cw_system){
      .matrix = matrix->csr,
      .method = cg ? CW_METHOD_CG : CW_METHOD_BICGSTAB,
      .max_iterations = options.max_iterations ? options.max_iterations : (int32_t)limit,
      .jacobi = options.preconditioner == CW_PRECONDITIONER_JACOBI};
  double **vectors[] = {&solver->b, &s->x, &s->diagonal, &s->r, &s->p, &s->v, &s->t, &s->shadow};
  const int count = cg ? 6 : 8;
  const int64_t pitch = cw_round_up(rows, 16);
  double *memory = cw_arena_take(&solver->arena, space, count * pitch, sizeof *memory);
  const size_t bytes =
      solver->operations->workspace_bytes(matrix->context, &solver->product->tiling);
  solver->workspace = cw_arena_take(&solver->arena, space, 1, bytes);
  CW_TRY(solver->arena.status);
  for (int k = 0; k < count; k++) *vectors[k] = memory + k * pitch;
  if (cg) s->t = s->shadow = s->v;
  s->b = solver->b;
  return CW_OK;
}

cw_status cw_iterative_create(const cw_sparse *matrix, const cw_solver_options *options,
                              cw_iterative **solver) {
  CW_REQUIRE(matrix && solver, "cw_iterative_create: an argument is NULL");
  *solver = NULL;
  const cw_solver_options chosen = options ? *options : (cw_solver_options){0};
  CW_REQUIRE(matrix->csr.rows == matrix->csr.columns, "the matrix must be square, not %d x %d",
             matrix->csr.rows, matrix->csr.columns);
  CW_REQUIRE((unsigned)chosen.method <= CW_METHOD_CG && chosen.method != CW_METHOD_LU,
             "the method for one large system must be auto, bicgstab or cg");
  CW_REQUIRE((unsigned)chosen.preconditioner <= CW_PRECONDITIONER_NONE, "unknown preconditioner %d",
             chosen.preconditioner);
  CW_REQUIRE(chosen.max_iterations >= 0, "max_iterations cannot be %d", chosen.max_iterations);
  cw_iterative *made = malloc(sizeof *made);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a solver");
  *made = (cw_iterative){
      .arena = {.context = matrix->context},
      .operations = CW_PICK(matrix->context->backend, &cw_cpu_iterative, &cw_cuda_iterative)};
  const cw_status status = prepare(made, matrix, chosen);
  if (status == CW_OK)
    *solver = made;
  else
    cw_iterative_destroy(made);
  return status;
}

void cw_iterative_destroy(cw_iterative *solver) {
  if (!solver) return;
  cw_spmv_destroy(solver->product);
  cw_arena_free(&solver->arena);
  free(solver);
}

static cw_status solve(cw_iterative *solver, const cw_vectors *vectors, cw_arena *scratch,
                       cw_cell_report *report) {
  const cw_context *context = scratch->context;
  cw_system s = solver->system;
  const size_t bytes = s.matrix.rows * sizeof(double);
  s.guess = vectors->guess;
  s.absolute_tolerance = vectors->absolute_tolerance;
  s.tolerance = vectors->tolerance == 0 && s.absolute_tolerance == 0 ? 1e-10 : vectors->tolerance;
  s.weights =
      cw_stage(scratch, cw_context_space(context), vectors->weights, s.matrix.rows, sizeof(double));
  CW_TRY(scratch->status);
  CW_TRY(cw_copy(context, solver->b, vectors->b, bytes));
  if (s.guess) CW_TRY(cw_copy(context, s.x, vectors->x, bytes));

  cw_progress at = {.step = CW_MEASURE};
  CW_TRY(
      solver->operations->iterate(context, &solver->product->tiling, &s, solver->workspace, &at));
  CW_REQUIRE(!at.bad_weights, "the weights must be positive");
  *report = (cw_cell_report){.status = at.krylov.status,
                             .iterations = at.krylov.iterations,
                             .residual = sqrt(at.norms[0]) / at.units[0]};
  CW_TRY(cw_copy(context, vectors->x, s.x, bytes));
  return cw_context_synchronize(context);
}

cw_status cw_iterative_solve(cw_iterative *solver, const cw_vectors *vectors, int64_t length,
                             cw_cell_report *report) {
  CW_REQUIRE(solver && vectors && report && (length == 0 || (vectors->b && vectors->x)),
             "cw_iterative_solve: an argument is NULL");
  CW_REQUIRE(length == solver->system.matrix.rows,
             "the matrix has %d rows, but the vectors have %" PRId64 " elements",
             solver->system.matrix.rows, length);
  CW_REQUIRE(vectors->strides.entry == 0 || vectors->strides.entry == 1,
             "the vectors of one large system must be packed");
  CW_REQUIRE(vectors->tolerance >= 0 && vectors->absolute_tolerance >= 0 &&
                 cw_is_finite(vectors->tolerance + vectors->absolute_tolerance),
             "the tolerances must be finite and not negative");
  cw_arena scratch = {.context = solver->arena.context};
  const cw_status status = solve(solver, vectors, &scratch, report);
  cw_arena_free(&scratch);
  return status;
}
