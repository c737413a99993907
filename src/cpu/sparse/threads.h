#ifndef CELLWISE_CPU_SPARSE_THREADS_H
#define CELLWISE_CPU_SPARSE_THREADS_H

#include "core/context.h"
#include "core/numeric.h"

/* The threads that a pass over `items` rows and entries is worth waking. */
static inline int cw_threads_for(const cw_context *context, int64_t items) {
  return (int)cw_min(context->threads, 1 + items / 16384);
}

#endif
