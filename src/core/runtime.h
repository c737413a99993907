/* What host code needs of the CUDA runtime, without its headers. */
#ifndef CELLWISE_CORE_RUNTIME_H
#define CELLWISE_CORE_RUNTIME_H

#include "cellwise/context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  cw_status (*count)(int32_t *count);
  cw_status (*current)(int32_t *device);
  cw_status (*describe)(int32_t device, cw_device_info *info);
  cw_status (*free_bytes)(const cw_context *context, int64_t *bytes);
  /* Fails unless this build holds code that the context's card can run. */
  cw_status (*check_code)(const cw_context *context);
  cw_status (*create_stream)(const cw_context *context, void **stream);
  void (*destroy_stream)(const cw_context *context);
  cw_status (*synchronize)(const cw_context *context);
  cw_status (*synchronize_device)(const cw_context *context);
  cw_status (*allocate)(const cw_context *context, cw_space space, size_t bytes, void **memory);
  void (*free)(const cw_context *context, cw_space space, void *memory);
  cw_space (*locate)(const cw_context *context, const void *memory);
  cw_status (*create_event)(const cw_context *context, void **event);
  void (*destroy_event)(const cw_context *context, void *event);
  /* Returns once the work before the event's latest recording is done. */
  cw_status (*await_event)(const cw_context *context, void *event);
  /* The rest only queue their work on the context's stream. */
  cw_status (*record_event)(const cw_context *context, void *event);
  cw_status (*follow_event)(const cw_context *context, void *event);
  cw_status (*copy)(const cw_context *context, void *to, const void *from, size_t bytes);
  /* Rows of `bytes` each, whose starts are a pitch apart. A pitch is at most INT32_MAX bytes. */
  cw_status (*copy_rows)(const cw_context *context, void *to, size_t to_pitch, const void *from,
                         size_t from_pitch, size_t bytes, size_t rows);
  cw_status (*zero)(const cw_context *context, void *memory, size_t bytes);
} cw_runtime;

/* NULL in a build without CUDA. */
extern const cw_runtime *const cw_cuda_runtime;

#ifdef __cplusplus
}
#endif

#endif
