/* The general sparse matrix, and what a back end does to build one. */
#ifndef CELLWISE_SPARSE_MATRIX_H
#define CELLWISE_SPARSE_MATRIX_H

#include <stdbool.h>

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

typedef struct {
  int32_t first_outside; /* the first entry outside the matrix, or the number of entries */
  int32_t disordered;    /* whether any entry fails to come strictly after the one before */
} cw_list_faults;

/* All arrays lie in the back end's memory. Results are taken from `arena`. */
typedef struct {
  cw_status (*list_rows)(const cw_context *context, const cw_csr *csr, int32_t first, int32_t count,
                         int32_t *rows);
  cw_status (*inspect)(const cw_context *context, const cw_coo *coo, cw_list_faults *faults);
  /* Sorts a list into rows, adds up repeats, and drops the entries of row `coo->rows`. It may save
   * work if the list's columns are known to ascend. */
  cw_status (*assemble)(cw_arena *arena, const cw_coo *coo, bool columns_ascend, cw_csr *csr);
  /* Ranks the vertices by degree, and writes what cw_orient_entry makes of each entry. */
  cw_status (*orient)(const cw_context *context, const cw_coo *coo, int32_t *rows,
                      int32_t *columns);
} cw_matrix_operations;

extern const cw_matrix_operations cw_cpu_matrix, cw_cuda_matrix;

/* Hands `arena`, which holds the arrays of `csr`, to a new matrix and leaves it empty. */
cw_status cw_sparse_adopt(cw_arena *arena, const cw_csr *csr, cw_sparse **matrix);

/* The same matrix in `space`. Arrays that lie elsewhere are copied into `arena`. */
cw_status cw_csr_stage(cw_arena *arena, cw_space space, const cw_csr *csr, cw_csr *staged);

/* Writes the rows of `count` entries from `first` on; all in the back end's memory. */
cw_status cw_list_rows(const cw_context *context, const cw_csr *csr, int32_t first, int32_t count,
                       int32_t *rows);

/* Lists the entries of compressed rows in host memory, whose columns and values it borrows. The
 * arena must have a context. */
cw_status cw_csr_list(cw_arena *arena, const cw_csr *csr, cw_coo *coo);

/* `array` itself if it lies in `space` or is NULL, else a copy there. */
const void *cw_stage(cw_arena *arena, cw_space space, const void *array, int64_t count,
                     size_t size);

#ifdef __cplusplus
}
#endif

#endif
