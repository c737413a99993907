#include "core/context.h"

#include <omp.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/runtime.h"

enum { MAX_THREADS = 4096 };

static cw_status choose_backend(const cw_context_options *options, cw_context *context) {
  context->backend = CW_BACKEND_CPU;
  if (options->backend == CW_BACKEND_CPU) return CW_OK;
  int32_t count = 0;
  const cw_status found = cw_device_count(&count);
  if (found != CW_OK) return context->automatic ? CW_OK : found;
  if (options->device == CW_CURRENT_DEVICE) CW_TRY(cw_cuda_runtime->current(&context->device));
  CW_TRY(cw_device_describe(context->device, &context->card));
  const cw_status usable = cw_cuda_runtime->check_code(context);
  if (usable != CW_OK) return context->automatic ? CW_OK : usable;
  if (options->own_stream) CW_TRY(cw_cuda_runtime->create_stream(context, &context->stream));
  context->owns_stream = options->own_stream;
  context->backend = CW_BACKEND_CUDA;
  return CW_OK;
}

cw_status cw_context_create(const cw_context_options *options, cw_context **context) {
  CW_REQUIRE(context, "cw_context_create: context is NULL");
  *context = NULL;
  const cw_context_options chosen = options ? *options : (cw_context_options){0};
  CW_REQUIRE((unsigned)chosen.backend <= CW_BACKEND_CUDA, "unknown back end %d", chosen.backend);
  CW_REQUIRE(chosen.threads >= 0 && chosen.threads <= MAX_THREADS,
             "the number of threads must be 0 to %d, not %d", MAX_THREADS, chosen.threads);
  CW_REQUIRE(!chosen.own_stream || !chosen.stream, "give either a stream or own_stream, not both");
  cw_context *made = malloc(sizeof *made);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a context");
  *made = (cw_context){.automatic = chosen.backend == CW_BACKEND_AUTO,
                       .threads = chosen.threads ? chosen.threads : omp_get_max_threads(),
                       .device = chosen.device,
                       .stream = chosen.stream};
  const cw_status status = choose_backend(&chosen, made);
  if (status == CW_OK)
    *context = made;
  else
    cw_context_destroy(made);
  return status;
}

void cw_context_destroy(cw_context *context) {
  if (context && context->owns_stream) cw_cuda_runtime->destroy_stream(context);
  free(context);
}

cw_backend cw_context_backend(const cw_context *context) {
  return context->backend;
}

cw_space cw_context_space(const cw_context *context) {
  return context->backend == CW_BACKEND_CUDA ? CW_DEVICE : CW_HOST;
}

int32_t cw_context_threads(const cw_context *context) {
  return context->threads;
}

void *cw_context_stream(const cw_context *context) {
  return context->stream;
}

cw_status cw_context_synchronize(const cw_context *context) {
  CW_REQUIRE(context, "cw_context_synchronize: context is NULL");
  return context->backend == CW_BACKEND_CUDA ? cw_cuda_runtime->synchronize(context) : CW_OK;
}

cw_status cw_device_synchronize(const cw_context *context) {
  CW_REQUIRE(context, "cw_device_synchronize: context is NULL");
  return context->backend == CW_BACKEND_CUDA ? cw_cuda_runtime->synchronize_device(context) : CW_OK;
}

const char *cw_backend_name(cw_backend backend) {
  static const char *const names[] = {"auto", "cpu", "cuda"};
  return (unsigned)backend <= CW_BACKEND_CUDA ? names[backend] : "unknown";
}

cw_status cw_device_count(int32_t *count) {
  CW_REQUIRE(count, "cw_device_count: count is NULL");
  *count = 0;
  if (!cw_cuda_runtime) return CW_FAIL(CW_ERROR_DEVICE, "this build of cellwise has no CUDA");
  return cw_cuda_runtime->count(count);
}

cw_status cw_device_describe(int32_t device, cw_device_info *info) {
  CW_REQUIRE(info, "cw_device_describe: info is NULL");
  int32_t count = 0;
  CW_TRY(cw_device_count(&count));
  CW_REQUIRE(device >= 0 && device < count, "there is no GPU %d; this machine has %d", device,
             count);
  return cw_cuda_runtime->describe(device, info);
}

#ifndef CELLWISE_CUDA
const cw_runtime *const cw_cuda_runtime = NULL;
#endif
