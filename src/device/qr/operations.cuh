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

__device__ __forceinline__ double warp_sum(double value) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

}  // namespace cw::qr

#endif
