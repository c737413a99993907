// The CUDA operations of sparse QR, as qr/tables.h describes them.
#ifndef CELLWISE_DEVICE_QR_OPERATIONS_CUH
#define CELLWISE_DEVICE_QR_OPERATIONS_CUH

#include "device/launch.cuh"
#include "qr/tables.h"

namespace cw::qr {

constexpr int kPanel = CW_QR_PANEL;
static_assert(kPanel == kWarp, "the kernels give each lane one row or column of a triangle");

cw_status factor(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                 cw_qr_cuts cuts);
cw_status update(const cw_context *context, const cw_qr_view *view, cw_qr_range tiles);
cw_status reflect(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                  const cw_qr_system *system, bool transpose);
cw_status substitute(const cw_context *context, const cw_qr_system *system, cw_qr_range fronts,
                     bool transpose);

// A job is a long chain of short kernels. From Hopper on, each starts while the one before it runs,
// and may read the tables, but nothing else, until it has called await_turn.
__device__ __forceinline__ void await_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" : : : "memory");
#endif
}

template <class... Parameters, class... Arguments>
cw_status launch_early(const cw_context *context, void (*kernel)(Parameters...), Shape shape,
                       Arguments... arguments) {
  if (shape.blocks == 0) return CW_OK;
  const OnDevice on_device(context);
  cudaFuncAttributes compiled;
  CW_CUDA(cudaFuncGetAttributes(&compiled, kernel));
  if (compiled.ptxVersion < 90 || shape.blocks > INT32_MAX)
    return launch(context, kernel, shape, arguments...);
  if (size_t(compiled.maxDynamicSharedSizeBytes) < shape.shared_bytes)
    CW_TRY(allow_shared(context, kernel, shape.shared_bytes));
  cudaLaunchAttribute early = {};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {dim3(unsigned(shape.blocks)),
                                     dim3(shape.threads),
                                     shape.shared_bytes,
                                     stream_of(context),
                                     &early,
                                     1};
  return check(cudaLaunchKernelEx(&config, kernel, arguments...), "a kernel launch");
}

__device__ __forceinline__ double warp_sum(double value) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

}  // namespace cw::qr

#endif
