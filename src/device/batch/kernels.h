/* The batched solver's CUDA kernels, and the sizes for which they are compiled. */
#ifndef CELLWISE_DEVICE_BATCH_KERNELS_H
#define CELLWISE_DEVICE_BATCH_KERNELS_H

#include "batch/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  CW_WARP = 32,
  CW_FACTOR_LANES = 2,     /* cells per thread, if the tile has so many */
  CW_FACTOR_THREADS = 768, /* the most per block, and per multiprocessor */
  CW_OFF_CHIP_TILE = 4,    /* a slot fills a sector of device memory */
  CW_KRYLOV_THREADS = 512,
};

/* The kernels that keep a cell in registers: pieces and rows per thread, and the threads that a
 * multiprocessor has registers for. */
// clang-format off
#define CW_KRYLOV_CLASSES(X) \
  X(2, 1, 512) X(4, 2, 512) X(6, 2, 384) X(6, 3, 384) X(8, 1, 384) X(8, 3, 384)
// clang-format on

cw_lu_step cw_cuda_factor, cw_cuda_factor_alone, cw_cuda_rescue, cw_cuda_solve;
cw_status cw_cuda_iterate(const cw_context *context, const cw_krylov_job *job);

#ifdef __cplusplus
}
#endif

#endif
