#include "graphblas.h"

#include <GraphBLAS.h>
#include <omp.h>
#include <stdlib.h>

static GrB_Index *widen(const int32_t *indices, int64_t count) {
  GrB_Index *wide = malloc(count * sizeof *wide);
  if (!wide) return NULL;
#pragma omp parallel for
  for (int64_t k = 0; k < count; k++) wide[k] = indices[k];
  return wide;
}

/* GraphBLAS takes over the arrays. All entries share one value, as in LAGraph. */
static GrB_Info import(const cw_csr *edges, GrB_Matrix l) {
  GrB_Index *starts = widen(edges->row_starts, edges->rows + 1);
  GrB_Index *columns = widen(edges->column_indices, edges->entries);
  void *value = calloc(1, sizeof(bool));
  const GrB_Info info =
      GxB_Matrix_pack_CSR(l, &starts, &columns, &value, (edges->rows + 1) * sizeof *starts,
                          edges->entries * sizeof *columns, sizeof(bool), true, false, NULL);
  free(starts);
  free(columns);
  free(value);
  return info;
}

int64_t graphblas_triangles(const cw_csr *edges, bool by_dots, double *seconds) {
  static bool started = false;
  if (!started) started = GrB_init(GrB_NONBLOCKING) == GrB_SUCCESS;
  GrB_Matrix l = NULL, c = NULL;
  int64_t triangles = -1;
  if (GrB_Matrix_new(&l, GrB_BOOL, edges->rows, edges->rows) == GrB_SUCCESS &&
      GrB_Matrix_new(&c, GrB_INT64, edges->rows, edges->rows) == GrB_SUCCESS &&
      import(edges, l) == GrB_SUCCESS) {
    const double start = omp_get_wtime();
    if (GrB_mxm(c, l, NULL, GxB_PLUS_PAIR_INT64, l, l, by_dots ? GrB_DESC_ST1 : GrB_DESC_S) ==
        GrB_SUCCESS)
      GrB_Matrix_reduce_INT64(&triangles, NULL, GrB_PLUS_MONOID_INT64, c, NULL);
    *seconds = omp_get_wtime() - start;
  }
  GrB_Matrix_free(&l);
  GrB_Matrix_free(&c);
  return triangles;
}
