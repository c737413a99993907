/* What a back end does to solve one large system. */
#ifndef CELLWISE_SPARSE_ITERATIVE_H
#define CELLWISE_SPARSE_ITERATIVE_H

#include "sparse/passes.h"
#include "sparse/spmv.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  size_t (*workspace_bytes)(const cw_context *context, const cw_tiling *tiling);
  /* Runs passes until `progress`, in host memory, has reached CW_DONE. */
  cw_status (*iterate)(const cw_context *context, const cw_tiling *tiling, const cw_system *system,
                       void *workspace, cw_progress *progress);
} cw_iterative_operations;

extern const cw_iterative_operations cw_cpu_iterative, cw_cuda_iterative;

#ifdef __cplusplus
}
#endif

#endif
