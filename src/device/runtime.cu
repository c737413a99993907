// Devices, memory and copies, for host code that includes no CUDA header.
#include "core/runtime.h"

#include <cstdio>

#include "device/launch.cuh"

namespace cw {
namespace {

__global__ void nothing() {}

cw_status count_devices(int32_t *count) {
  const cudaError_t error = cudaGetDeviceCount(count);
  if (error == cudaSuccess && *count > 0) return CW_OK;
  cudaGetLastError();
  *count = 0;
  return CW_FAIL(CW_ERROR_DEVICE, "no usable GPU: %s",
                 error == cudaErrorInsufficientDriver
                     ? "the NVIDIA driver is missing, or older than this build's CUDA"
                     : cudaGetErrorString(error));
}

cw_status current(int32_t *device) {
  return check(cudaGetDevice(device), "asking for the current device");
}

cw_status describe(int32_t device, cw_device_info *info) {
  const OnDevice on_device(device);
  cudaDeviceProp card;
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  CW_CUDA(cudaGetDeviceProperties(&card, device));
  CW_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
  snprintf(info->name, sizeof info->name, "%s", card.name);
  info->capability = 10 * card.major + card.minor;
  info->multiprocessors = card.multiProcessorCount;
  info->shared_bytes_per_block = int32_t(card.sharedMemPerBlockOptin);
  info->shared_bytes_per_multiprocessor = int32_t(card.sharedMemPerMultiprocessor);
  info->total_bytes = int64_t(total_bytes);
  info->free_bytes = int64_t(free_bytes);
  return CW_OK;
}

cw_status find_free_bytes(const cw_context *context, int64_t *bytes) {
  const OnDevice on_device(context);
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  CW_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
  *bytes = int64_t(free_bytes);
  return CW_OK;
}

cw_status check_code(const cw_context *context) {
  const OnDevice on_device(context);
  cudaFuncAttributes attributes;
  if (check(cudaFuncGetAttributes(&attributes, nothing), "loading a kernel") == CW_OK) return CW_OK;
  return CW_FAIL(CW_ERROR_DEVICE, "this build cannot run on the %s (sm_%d): %s", context->card.name,
                 context->card.capability, cw_last_error());
}

cw_status create_stream(const cw_context *context, void **stream) {
  const OnDevice on_device(context);
  cudaStream_t made = nullptr;
  CW_CUDA(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  *stream = made;
  return CW_OK;
}

void destroy_stream(const cw_context *context) {
  const OnDevice on_device(context);
  cudaStreamDestroy(stream_of(context));
}

cw_status synchronize_device(const cw_context *context) {
  const OnDevice on_device(context);
  return check(cudaDeviceSynchronize(), "work queued on the device");
}

cw_status synchronize(const cw_context *context) {
  const OnDevice on_device(context);
  return check(cudaStreamSynchronize(stream_of(context)), "work queued on the stream");
}

cw_status allocate(const cw_context *context, cw_space space, size_t bytes, void **memory) {
  const OnDevice on_device(context);
  const cw_status status =
      check(space == CW_DEVICE ? cudaMalloc(memory, bytes) : cudaMallocHost(memory, bytes),
            "an allocation");
  if (status != CW_ERROR_MEMORY) return status;
  return CW_FAIL(status, "out of %s memory: %zu more bytes are needed",
                 space == CW_DEVICE ? "device" : "pinned host", bytes);
}

void release(const cw_context *context, cw_space space, void *memory) {
  const OnDevice on_device(context);
  if (space == CW_DEVICE)
    cudaFree(memory);
  else
    cudaFreeHost(memory);
}

cw_space locate(const cw_context *context, const void *memory) {
  const OnDevice on_device(context);
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess) {
    cudaGetLastError();
    return CW_HOST;
  }
  if (attributes.type == cudaMemoryTypeUnregistered) return CW_HOST;
  return attributes.type == cudaMemoryTypeHost ? CW_PINNED : CW_DEVICE;
}

cw_status create_event(const cw_context *context, void **event) {
  const OnDevice on_device(context);
  cudaEvent_t made = nullptr;
  CW_CUDA(cudaEventCreateWithFlags(&made, cudaEventDisableTiming));
  *event = made;
  return CW_OK;
}

void destroy_event(const cw_context *context, void *event) {
  const OnDevice on_device(context);
  cudaEventDestroy(static_cast<cudaEvent_t>(event));
}

cw_status await_event(const cw_context *context, void *event) {
  const OnDevice on_device(context);
  return check(cudaEventSynchronize(static_cast<cudaEvent_t>(event)), "work queued on a stream");
}

cw_status record_event(const cw_context *context, void *event) {
  const OnDevice on_device(context);
  return check(cudaEventRecord(static_cast<cudaEvent_t>(event), stream_of(context)),
               "recording an event");
}

cw_status follow_event(const cw_context *context, void *event) {
  const OnDevice on_device(context);
  return check(cudaStreamWaitEvent(stream_of(context), static_cast<cudaEvent_t>(event), 0),
               "ordering two streams");
}

cw_status copy(const cw_context *context, void *to, const void *from, size_t bytes) {
  const OnDevice on_device(context);
  return check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(context)), "a copy");
}

cw_status copy_rows(const cw_context *context, void *to, size_t to_pitch, const void *from,
                    size_t from_pitch, size_t bytes, size_t rows) {
  const OnDevice on_device(context);
  return check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, rows, cudaMemcpyDefault,
                                 stream_of(context)),
               "a copy of rows");
}

cw_status zero(const cw_context *context, void *memory, size_t bytes) {
  const OnDevice on_device(context);
  return check(cudaMemsetAsync(memory, 0, bytes, stream_of(context)), "clearing memory");
}

constexpr cw_runtime kRuntime = {count_devices,      current,       describe,       find_free_bytes,
                                 check_code,         create_stream, destroy_stream, synchronize,
                                 synchronize_device, allocate,      release,        locate,
                                 create_event,       destroy_event, await_event,    record_event,
                                 follow_event,       copy,          copy_rows,      zero};

}  // namespace
}  // namespace cw

const cw_runtime *const cw_cuda_runtime = &cw::kRuntime;
