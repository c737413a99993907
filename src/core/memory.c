/* Allocating, locating and copying memory in any space. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/context.h"
#include "core/error.h"
#include "core/runtime.h"

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

static bool has_gpu(const cw_context *context) {
  return context && context->backend == CW_BACKEND_CUDA;
}

cw_status cw_allocate(const cw_context *context, cw_space space, size_t bytes, void **memory) {
  CW_REQUIRE(memory, "cw_allocate: memory is NULL");
  *memory = NULL;
  CW_REQUIRE((unsigned)space <= CW_DEVICE, "unknown memory space %d", space);
  CW_REQUIRE(space != CW_DEVICE || has_gpu(context), "device memory needs a context with a GPU");
  if (bytes == 0) bytes = 1;
  if (space != CW_HOST && has_gpu(context))
    return cw_cuda_runtime->allocate(context, space, bytes, memory);
  const bool large = bytes >= (size_t)2 * HUGE_PAGE;
  if (posix_memalign(memory, large ? HUGE_PAGE : ALIGNMENT, bytes) != 0)
    return CW_FAIL(CW_ERROR_MEMORY, "out of host memory: %zu more bytes are needed", bytes);
#ifdef MADV_HUGEPAGE
  if (large) madvise(*memory, bytes, MADV_HUGEPAGE); /* only advice, so it may fail */
#endif
  return CW_OK;
}

void cw_free(const cw_context *context, cw_space space, void *memory) {
  if (!memory) return;
  if (space != CW_HOST && has_gpu(context))
    cw_cuda_runtime->free(context, space, memory);
  else
    free(memory);
}

cw_space cw_locate(const cw_context *context, const void *memory) {
  return memory && has_gpu(context) ? cw_cuda_runtime->locate(context, memory) : CW_HOST;
}

cw_status cw_copy(const cw_context *context, void *to, const void *from, size_t bytes) {
  if (bytes == 0) return CW_OK;
  CW_REQUIRE(to && from, "cw_copy: an array is NULL");
  if (!has_gpu(context)) {
    memcpy(to, from, bytes);
    return CW_OK;
  }
  CW_TRY(cw_cuda_runtime->copy(context, to, from, bytes));
  if (cw_locate(context, to) == CW_DEVICE && cw_locate(context, from) == CW_DEVICE) return CW_OK;
  return cw_context_synchronize(context);
}

cw_status cw_zero(const cw_context *context, void *memory, size_t bytes) {
  if (bytes == 0) return CW_OK;
  CW_REQUIRE(memory, "cw_zero: memory is NULL");
  if (cw_locate(context, memory) == CW_DEVICE) return cw_cuda_runtime->zero(context, memory, bytes);
  memset(memory, 0, bytes);
  return CW_OK;
}
