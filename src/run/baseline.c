/* The plain way to use CVODE, done well: AMD ordering, since SUNDIALS' default of COLAMD fills in
 * badly on chemistry, and one analysis for all the cells that a solver sees. */
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_klu.h>
#include <sunmatrix/sunmatrix_sparse.h>

#include "core/error.h"
#include "run/algebra.h"

enum { AMD_ORDERING = 0 };

static double *write_pattern(SUNMatrix matrix, const cw_mechanism_info *info) {
  sunindextype *starts = SUNSparseMatrix_IndexPointers(matrix);
  sunindextype *columns = SUNSparseMatrix_IndexValues(matrix);
  for (int32_t row = 0; row <= info->species; row++) starts[row] = info->row_starts[row];
  for (int32_t entry = 0; entry < info->entries; entry++) columns[entry] = info->columns[entry];
  return SUNSparseMatrix_Data(matrix);
}

/* The stock set-up analyses the pattern again after each restart. This one only picks new pivots,
 * so that a cell's result does not depend on the cell before it. */
static int set_up_keeping_analysis(SUNLinearSolver solver, SUNMatrix matrix) {
  SUNLinearSolverContent_KLU klu = solver->content;
  if (!klu->first_factorize || !klu->symbolic) return SUNLinSolSetup_KLU(solver, matrix);
  sun_klu_free_numeric(&klu->numeric, &klu->common);
  klu->numeric = sun_klu_factor((void *)SUNSparseMatrix_IndexPointers(matrix),
                                (void *)SUNSparseMatrix_IndexValues(matrix),
                                SUNSparseMatrix_Data(matrix), klu->symbolic, &klu->common);
  klu->first_factorize = !klu->numeric;
  return klu->numeric ? 0 : SUNLS_PACKAGE_FAIL_REC;
}

cw_status cw_klu_algebra(const cw_mechanism_info *info, SUNContext sundials, cw_algebra *algebra) {
  *algebra = (cw_algebra){
      .y = N_VNew_Serial(info->species, sundials),
      .jacobian = SUNSparseMatrix(info->species, info->species, info->entries, CSR_MAT, sundials),
      .numbers = N_VGetArrayPointer,
      .entries = write_pattern};
  if (algebra->y && algebra->jacobian)
    algebra->solver = SUNLinSol_KLU(algebra->y, algebra->jacobian, sundials);
  if (!algebra->solver) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for KLU");
  SUNLinSol_KLUSetOrdering(algebra->solver, AMD_ORDERING);
  algebra->solver->ops->setup = set_up_keeping_analysis;
  return CW_OK;
}
