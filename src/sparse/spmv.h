/* The plan of a product with a vector, and what a back end does with it. */
#ifndef CELLWISE_SPARSE_SPMV_H
#define CELLWISE_SPARSE_SPMV_H

#include "cellwise/spmv.h"
#include "sparse/matrix.h"
#include "sparse/path.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A matrix cut into tiles, in the back end's memory. */
typedef struct {
  cw_csr csr;
  int32_t tiles;
  int32_t split_count;
  const cw_point *cuts; /* one more than there are tiles */
  const cw_split *splits;
  double *heads; /* each tile's part of the split row that it ends */
  double *tails; /* and of the row that it leaves unfinished */

  /* The rest is for the GPU. */
  int32_t long_splits; /* the splits with the most tiles, which come first */
  int32_t hot_count;
  const int32_t *hot_columns;    /* the most used, whose elements of x are kept on chip */
  const int32_t *listed_columns; /* the matrix's, with ~k for hot column k in tiles with no code */
  const struct cw_tile_code *codes;
  const struct cw_tile_label *labels;
} cw_tiling;

typedef struct {
  cw_status (*plan)(cw_arena *arena, const cw_csr *csr, cw_tiling *tiling);
  cw_status (*apply)(const cw_context *context, const cw_tiling *tiling, double alpha,
                     const double *x, double beta, double *y);
} cw_spmv_operations;

extern const cw_spmv_operations cw_cpu_spmv, cw_cuda_spmv;

struct cw_spmv {
  cw_arena arena;
  const cw_spmv_operations *operations;
  cw_sparse *transposed; /* or NULL */
  cw_tiling tiling;
  double *staged_x, *staged_y; /* device copies of host vectors, taken on first use */
};

#ifdef __cplusplus
}
#endif

#endif
