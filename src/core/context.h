#ifndef CELLWISE_CORE_CONTEXT_H
#define CELLWISE_CORE_CONTEXT_H

#include <stdbool.h>

#include "cellwise/context.h"

struct cw_context {
  cw_backend backend; /* CPU or CUDA */
  bool automatic;     /* the caller left the choice open, so host data may stay on the CPU */
  int32_t threads;
  int32_t device;
  void *stream;
  bool owns_stream;
  cw_device_info card; /* as it was when the context was made */
};

/* Picks a module's table of operations for a back end. The CUDA one need not exist in a build
 * without CUDA. */
#ifdef CELLWISE_CUDA
#define CW_PICK(backend, cpu, cuda) ((backend) == CW_BACKEND_CUDA ? (cuda) : (cpu))
#else
#define CW_PICK(backend, cpu, cuda) ((void)(backend), (cpu))
#endif

#endif
