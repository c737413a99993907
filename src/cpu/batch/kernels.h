/* The CPU's kernels for one instruction set. Each takes the cells from `from` to `to` - 1, a tile
 * of `lanes` at a time, with scratch memory of its own. All sets give the same bits. */
#ifndef CELLWISE_CPU_BATCH_KERNELS_H
#define CELLWISE_CPU_BATCH_KERNELS_H

#include "batch/backend.h"

enum { CW_CPU_BUNDLE = 4 };

/* The most that a tray holds (see tray.h), and the distance between its rows. */
enum { CW_TRAY_CELLS = 32, CW_TRAY_ROWS = 20000, CW_TRAY_PITCH = 40 };

typedef void cw_cpu_kernel(const void *job, int64_t from, int64_t to, void *scratch);

typedef struct {
  int32_t lanes;
  cw_cpu_kernel *factor;
  cw_cpu_kernel *solve;
  cw_cpu_kernel *iterate;
} cw_cpu_kernels;

extern const cw_cpu_kernels cw_portable_kernels, cw_fma_kernels, cw_avx2_kernels, cw_avx512_kernels;

#endif
