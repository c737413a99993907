/* A context says where work runs: on which back end, device, stream and number of threads. */
#ifndef CELLWISE_CONTEXT_H
#define CELLWISE_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cellwise/status.h"

CW_BEGIN_API

typedef struct cw_context cw_context;

typedef enum { CW_BACKEND_AUTO = 0, CW_BACKEND_CPU, CW_BACKEND_CUDA } cw_backend;

/* Where an array lives. Pinned memory is host memory that the GPU copies at the bus's full rate.
 * CUDA managed memory counts as device memory. */
typedef enum { CW_HOST = 0, CW_PINNED, CW_DEVICE } cw_space;

/* The GPU that is current in the calling thread. */
#define CW_CURRENT_DEVICE (-1)

/* All zeros are the defaults. */
typedef struct {
  cw_backend backend; /* AUTO uses a GPU if there is one; CUDA fails if there is none */
  int32_t device;     /* the CUDA device's number, or CW_CURRENT_DEVICE */
  int32_t threads;    /* CPU threads; 0 takes OpenMP's default */
  void *stream;       /* the caller's cudaStream_t; NULL is CUDA's default stream */
  bool own_stream;    /* in place of `stream`, a new non-blocking one that the context owns */
} cw_context_options;

typedef struct {
  char name[256];
  int32_t capability; /* 90 for compute capability 9.0 */
  int32_t multiprocessors;
  int32_t shared_bytes_per_block;
  int32_t shared_bytes_per_multiprocessor;
  int64_t total_bytes;
  int64_t free_bytes;
} cw_device_info;

/* `options` may be NULL. The context must outlive every object made with it. It never changes, so
 * threads may share it. */
cw_status cw_context_create(const cw_context_options *options, cw_context **context);
void cw_context_destroy(cw_context *context);

/* CW_BACKEND_CUDA if the context has a GPU, else CW_BACKEND_CPU. */
cw_backend cw_context_backend(const cw_context *context);
/* Where that back end works fastest: CW_DEVICE or CW_HOST. */
cw_space cw_context_space(const cw_context *context);
int32_t cw_context_threads(const cw_context *context);
/* The cudaStream_t on which the context queues its work. */
void *cw_context_stream(const cw_context *context);
/* Waits for the work queued on the context's stream, or on every stream of its GPU. */
cw_status cw_context_synchronize(const cw_context *context);
cw_status cw_device_synchronize(const cw_context *context);

/* "auto", "cpu" or "cuda". */
const char *cw_backend_name(cw_backend backend);
/* The number of GPUs. With none, gives 0 and an error that says why. */
cw_status cw_device_count(int32_t *count);
cw_status cw_device_describe(int32_t device, cw_device_info *info);

/* Uninitialised memory, aligned to 64 bytes. Without a GPU, CW_PINNED is plain host memory and
 * CW_DEVICE is an error. Free it with the context and space that allocated it. */
cw_status cw_allocate(const cw_context *context, cw_space space, size_t bytes, void **memory);
void cw_free(const cw_context *context, cw_space space, void *memory);

/* Where `memory` lives. A context without a GPU takes everything as CW_HOST. */
cw_space cw_locate(const cw_context *context, const void *memory);

/* Copies between any two spaces, after the work queued on the stream. A copy within the device is
 * only queued; any other is complete on return. */
cw_status cw_copy(const cw_context *context, void *to, const void *from, size_t bytes);
/* Clears memory in any space; on the device this is only queued. */
cw_status cw_zero(const cw_context *context, void *memory, size_t bytes);

CW_END_API

#endif
