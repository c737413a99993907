#include "run/algebra.h"

#include "core/error.h"

static double *overwrite(SUNMatrix matrix, const cw_mechanism_info *info) {
  (void)info;
  return SUNMatrix_Cellwise_Overwrite(matrix);
}

static cw_solver_options solver_options(const cw_problem *problem) {
  return (cw_solver_options){.method =
                                 problem->solver == CW_RUN_LU ? CW_METHOD_LU : CW_METHOD_BICGSTAB};
}

cw_status cw_batch_algebra(const cw_problem *problem, const cw_context *context, int64_t cells,
                           SUNContext sundials, cw_algebra *algebra) {
  const cw_layout layout =
      cw_context_backend(context) == CW_BACKEND_CPU ? CW_SPECIES_MAJOR : CW_CELL_MAJOR;
  *algebra = (cw_algebra){.layout = layout, .numbers = N_VCellwise_Data, .entries = overwrite};
  N_Vector first = N_VNew_Cellwise(context, cells, problem->info.species, layout, sundials);
  if (!first) return CW_ERROR_MEMORY;
  algebra->y = N_VClone(first); /* only clones fuse their operations */
  N_VDestroy(first);
  if (algebra->y)
    algebra->jacobian = SUNMatrix_Cellwise(context, problem->plan, cells, layout, sundials);
  if (algebra->jacobian)
    algebra->solver = SUNLinSol_CellwiseWithOptions(
        algebra->y, algebra->jacobian, cells,
        &(cw_sundials_options){.solver = solver_options(problem), .asynchronous = true}, sundials);
  return algebra->solver ? CW_OK : CW_ERROR_MEMORY;
}

void cw_algebra_free(cw_algebra *algebra) {
  if (algebra->solver) SUNLinSolFree(algebra->solver);
  if (algebra->jacobian) SUNMatDestroy(algebra->jacobian);
  if (algebra->y) N_VDestroy(algebra->y);
}

cw_status cw_batch_bytes_per_cell(const cw_problem *problem, const cw_context *context,
                                  int64_t *bytes) {
  enum { CELLS = 16384, VECTORS = 24, MATRICES = 2 };
  const cw_mechanism_info *info = &problem->info;
  const cw_solver_options options = solver_options(problem);
  cw_solver *solver = NULL;
  CW_TRY(cw_solver_create(context, problem->plan, &options, &solver));
  const cw_status status = cw_solver_memory(solver, CELLS, bytes);
  cw_solver_destroy(solver);
  const int64_t numbers = VECTORS * info->species + MATRICES * info->entries + info->conditions;
  *bytes = *bytes / CELLS + cw_kinetics_bytes_per_cell(problem->mechanism) +
           numbers * (int64_t)sizeof(double);
  return status;
}
