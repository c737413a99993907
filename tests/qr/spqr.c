#include "qr/spqr.h"

#include <SuiteSparseQR_C.h>
#include <math.h>
#include <string.h>

static cholmod_sparse *to_columns(const cw_csr *a, cholmod_common *common) {
  cholmod_sparse *rows = cholmod_l_allocate_sparse(a->columns, a->rows, a->entries, true, true, 0,
                                                   CHOLMOD_REAL, common);
  if (!rows) return NULL;
  for (int32_t i = 0; i <= a->rows; i++) ((int64_t *)rows->p)[i] = a->row_starts[i];
  for (int32_t k = 0; k < a->entries; k++) {
    ((int64_t *)rows->i)[k] = a->column_indices[k];
    ((double *)rows->x)[k] = ((const double *)a->values)[k];
  }
  cholmod_sparse *columns = cholmod_l_transpose(rows, 1, common);
  cholmod_l_free_sparse(&rows, common);
  return columns;
}

bool spqr_solve(const cw_csr *a, const double *b, double *x, spqr_outcome *outcome) {
  cholmod_common common;
  cholmod_l_start(&common);
  cholmod_sparse *matrix = to_columns(a, &common);
  cholmod_dense given = {a->rows,   1,    a->rows,      a->rows,
                         (void *)b, NULL, CHOLMOD_REAL, CHOLMOD_DOUBLE};
  cholmod_dense *solution = SuiteSparseQR_C_backslash_default(matrix, &given, &common);
  const bool solved = solution != NULL;
  if (solved) memcpy(x, solution->x, a->columns * sizeof(double));
  *outcome = (spqr_outcome){common.SPQR_istat[4], common.SPQR_flopcount, common.SPQR_analyze_time,
                            common.SPQR_factorize_time + common.SPQR_solve_time};
  cholmod_l_free_dense(&solution, &common);
  cholmod_l_free_sparse(&matrix, &common);
  cholmod_l_finish(&common);
  return solved;
}

double residual_norm(const cw_csr *a, const double *b, const double *x) {
  double squares = 0;
  for (int32_t i = 0; i < a->rows; i++) {
    double residual = -b[i];
    for (int32_t k = a->row_starts[i]; k < a->row_starts[i + 1]; k++)
      residual += ((const double *)a->values)[k] * x[a->column_indices[k]];
    squares += residual * residual;
  }
  return sqrt(squares);
}
