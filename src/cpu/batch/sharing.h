/* Shares a pass over the cells among threads.
 *
 * Each thread has the same share in every pass, so that it finds its own cells in its caches. But
 * cores differ in speed, above all on a shared machine, so a thread that is done helps the others.
 */
#ifndef CELLWISE_CPU_BATCH_SHARING_H
#define CELLWISE_CPU_BATCH_SHARING_H

#include "cpu/batch/kernels.h"

typedef struct {
  cw_cpu_kernel *kernel;
  const void *job;
  int64_t cells;
  int32_t lanes;
  bool backwards; /* each share's pieces are taken from its end */
  cw_crowd crowd;
  char *scratch; /* the crowd's */
} cw_pass;

/* Threads whose kernels each need `kernel_bytes` of scratch memory. */
cw_crowd cw_cpu_crowd(int32_t threads, int64_t kernel_bytes, int64_t work);

/* All threads or one: OpenMP may stop and start threads when their number changes. */
int32_t cw_threads_for(cw_crowd crowd, int64_t cells);

void cw_share_pass(const cw_pass *pass);

#endif
