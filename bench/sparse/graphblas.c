#include "graphblas.h"

#include <GraphBLAS.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

static GrB_Index *widen(const int32_t *indices, int64_t count) {
  GrB_Index *wide = malloc(count * sizeof *wide);
  if (!wide) return NULL;
#pragma omp parallel for
  for (int64_t k = 0; k < count; k++) wide[k] = indices[k];
  return wide;
}

/* Gives NULL if it fails. The entries of a pattern share one value, as in LAGraph. */
static GrB_Matrix import(const cw_sparse *matrix) {
  cw_csr csr;
  cw_sparse_describe(matrix, &csr);
  const size_t value_bytes = csr.values ? csr.entries * sizeof(double) : sizeof(bool);
  int32_t *narrow = malloc(((size_t)csr.entries + csr.rows + 1) * sizeof *narrow);
  void *values = calloc(1, value_bytes);
  GrB_Index *starts = NULL, *columns = NULL;
  if (narrow && values &&
      cw_sparse_export(matrix, narrow + csr.entries, narrow, csr.values ? values : NULL) == CW_OK) {
    starts = widen(narrow + csr.entries, csr.rows + 1);
    columns = widen(narrow, csr.entries);
  }
  GrB_Matrix made = NULL;
  GrB_Matrix_new(&made, csr.values ? GrB_FP64 : GrB_BOOL, csr.rows, csr.columns);
  /* If this succeeds, it takes over the arrays and clears the pointers. */
  if (GxB_Matrix_pack_CSR(made, &starts, &columns, &values, (csr.rows + 1) * sizeof *starts,
                          csr.entries * sizeof *columns, value_bytes, !csr.values, false,
                          NULL) != GrB_SUCCESS)
    GrB_Matrix_free(&made);
  free(narrow);
  free(starts);
  free(columns);
  free(values);
  return made;
}

static double multiply(GrB_Matrix a, GrB_Matrix b, GrB_Matrix mask, cw_masked_options options) {
  const GrB_Descriptor forms[] = {GrB_DESC_S, GrB_DESC_ST0, GrB_DESC_ST1, GrB_DESC_ST0T1};
  const bool counting = options.semiring == CW_PLUS_PAIR;
  GrB_Index rows = 0, columns = 0;
  GrB_Matrix_nrows(&rows, mask);
  GrB_Matrix_ncols(&columns, mask);
  GrB_Matrix c = NULL;
  GrB_Matrix_new(&c, counting ? GrB_INT64 : GrB_FP64, rows, columns);
  double sum = NAN;
  if (GrB_mxm(c, mask, NULL, counting ? GxB_PLUS_PAIR_INT64 : GrB_PLUS_TIMES_SEMIRING_FP64, a, b,
              forms[2 * options.transpose_b + options.transpose_a]) == GrB_SUCCESS)
    GrB_Matrix_reduce_FP64(&sum, NULL, counting ? GrB_PLUS_MONOID_INT64 : GrB_PLUS_MONOID_FP64, c,
                           NULL);
  GrB_Matrix_free(&c);
  return sum;
}

double graphblas_sum(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                     cw_masked_options options, double *seconds) {
  static bool started = false;
  if (!started) started = GrB_init(GrB_NONBLOCKING) == GrB_SUCCESS;
  GrB_Matrix left = import(a), right = b == a ? NULL : import(b);
  GrB_Matrix where = mask == a ? NULL : import(mask);
  const double start = omp_get_wtime();
  const double sum = multiply(left, b == a ? left : right, mask == a ? left : where, options);
  *seconds = omp_get_wtime() - start;
  GrB_Matrix_free(&left);
  GrB_Matrix_free(&right);
  GrB_Matrix_free(&where);
  return sum;
}
