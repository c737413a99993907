#ifndef CELLWISE_SPARSE_MATRIX_H
#define CELLWISE_SPARSE_MATRIX_H

#include "cellwise/sparse.h"
#include "core/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

struct cw_sparse {
  const cw_context *context;
  cw_csr csr;     /* in the back end's memory; columns ascend and none repeats within a row */
  cw_arena arena; /* owns the arrays */
};

/* Hands `arena`, which holds the arrays of `csr`, to a new matrix and leaves it empty. */
cw_status cw_sparse_adopt(cw_arena *arena, const cw_csr *csr, cw_sparse **matrix);

/* The same matrix in `space`. Arrays that lie elsewhere are copied into `arena`. */
cw_status cw_csr_stage(cw_arena *arena, cw_space space, const cw_csr *csr, cw_csr *staged);

/* Sorts a list of entries in host memory into compressed rows in `arena`, adding up repeats. */
cw_status cw_csr_assemble(cw_arena *arena, const cw_coo *coo, cw_csr *csr);

/* Lists the entries of compressed rows in host memory, whose columns and values it borrows. */
cw_status cw_csr_list(cw_arena *arena, const cw_csr *csr, cw_coo *coo);

/* `array` itself if it lies in `space` or is NULL, else a copy there. */
const void *cw_stage(cw_arena *arena, cw_space space, const void *array, int64_t count,
                     size_t size);

#ifdef __cplusplus
}
#endif

#endif
