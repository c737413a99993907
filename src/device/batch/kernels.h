/* The batched solver's CUDA kernels, and the sizes for which they are compiled. */
#ifndef CELLWISE_DEVICE_BATCH_KERNELS_H
#define CELLWISE_DEVICE_BATCH_KERNELS_H

#include "batch/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  CW_WARP = 32,
  CW_FACTOR_LANES = 2,      /* cells per thread */
  CW_FACTOR_THREADS = 1024, /* the most per block, and per multiprocessor */
  CW_KRYLOV_THREADS = 256,
};

/* The kernels that keep a cell in registers: pieces and rows per thread, and the blocks of
 * CW_KRYLOV_THREADS that a multiprocessor must have registers for. */
#define CW_KRYLOV_CLASSES(X) \
  X(2, 1, 3) X(4, 1, 2) X(4, 2, 2) X(6, 2, 2) X(6, 3, 1) X(8, 1, 2) X(8, 3, 1)

cw_lu_step cw_cuda_factor, cw_cuda_rescue, cw_cuda_solve;
cw_status cw_cuda_iterate(const cw_context *context, const cw_krylov_job *job);

#ifdef __cplusplus
}
#endif

#endif
