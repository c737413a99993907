#ifndef CELLWISE_CPU_SPARSE_THREADS_H
#define CELLWISE_CPU_SPARSE_THREADS_H

#include "core/context.h"
#include "core/numeric.h"

/* The threads that a pass over `items` rows and entries is worth waking: one or all, since OpenMP
 * ends and recreates its threads whenever a team has another size. */
static inline int cw_threads_for(const cw_context *context, int64_t items) {
  return items < 32768 ? 1 : context->threads;
}

#endif
