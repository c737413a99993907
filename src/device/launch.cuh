// Calling CUDA on a context's device and stream, with errors turned into statuses.
#ifndef CELLWISE_DEVICE_LAUNCH_CUH
#define CELLWISE_DEVICE_LAUNCH_CUH

#include <cuda_runtime.h>

#include "core/context.h"
#include "core/error.h"
#include "core/numeric.h"

// Returns from the caller if a call of the CUDA runtime fails.
#define CW_CUDA(call) CW_TRY(cw::check(call, #call))

namespace cw {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFFU;

inline cw_status check(cudaError_t error, const char *what) {
  if (error == cudaSuccess) return CW_OK;
  cudaGetLastError();  // or the caller's own next check would find it
  return CW_FAIL(error == cudaErrorMemoryAllocation ? CW_ERROR_MEMORY : CW_ERROR_DEVICE,
                 "CUDA: %s, in %s", cudaGetErrorString(error), what);
}

inline cudaStream_t stream_of(const cw_context *context) {
  return static_cast<cudaStream_t>(context->stream);
}

// Makes a device current for a scope, then restores the caller's.
class OnDevice {
 public:
  explicit OnDevice(int device) : device_(device), previous_(device) {
    if (cudaGetDevice(&previous_) == cudaSuccess && previous_ != device_) cudaSetDevice(device_);
  }
  explicit OnDevice(const cw_context *context) : OnDevice(context->device) {}
  OnDevice(const OnDevice &) = delete;
  OnDevice &operator=(const OnDevice &) = delete;
  ~OnDevice() {
    if (previous_ != device_) cudaSetDevice(previous_);
  }

 private:
  int device_;
  int previous_;
};

struct Shape {
  int64_t blocks;
  int threads;
  size_t shared_bytes = 0;
  cudaLaunchAttribute *attribute = nullptr;
};

// Lets a kernel take `bytes` of dynamic shared memory. The limit is per kernel and process, so it
// goes straight to the card's own, where no other thread can lower it.
template <class Kernel>
cw_status allow_shared(const cw_context *context, Kernel kernel, size_t bytes) {
  constexpr size_t kAlwaysAllowed = 32 * 1024;
  if (bytes <= kAlwaysAllowed) return CW_OK;
  cudaFuncAttributes attributes;
  CW_CUDA(cudaFuncGetAttributes(&attributes, kernel));
  const int most = context->card.shared_bytes_per_block - int(attributes.sharedSizeBytes);
  if (attributes.maxDynamicSharedSizeBytes != most)
    CW_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  return CW_OK;
}

// Queues a kernel on the context's stream.
template <class... Parameters, class... Arguments>
cw_status launch(const cw_context *context, void (*kernel)(Parameters...), Shape shape,
                 Arguments... arguments) {
  if (shape.blocks == 0) return CW_OK;
  if (shape.blocks > INT32_MAX)
    return CW_FAIL(CW_ERROR_LIMIT, "the job needs more CUDA blocks than one launch can have");
  const OnDevice on_device(context);
  CW_TRY(allow_shared(context, kernel, shape.shared_bytes));
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(unsigned(shape.blocks));
  config.blockDim = dim3(shape.threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = stream_of(context);
  config.attrs = shape.attribute;
  config.numAttrs = shape.attribute ? 1 : 0;
  return check(cudaLaunchKernelEx(&config, kernel, arguments...), "a kernel launch");
}

// The block's dynamic shared memory.
template <class T>
__device__ __forceinline__ T *dynamic_shared() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return reinterpret_cast<T *>(bytes);
}

}  // namespace cw

#endif
