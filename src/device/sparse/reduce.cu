// Reducing a matrix's values on the GPU.
#include "sparse/reduce.h"

#include "device/sparse/primitives.cuh"

namespace cw::sparse {
namespace {

// Each block makes one part.
__global__ void fold_values(cw_csr csr, cw_monoid monoid, cw_scalar *parts) {
  __shared__ cw_scalar sums[kLoopThreads];
  sums[threadIdx.x] = cw_fold(monoid, csr.type, csr.values, thread_index(), csr.entries,
                              int64_t(gridDim.x) * blockDim.x);
  for (unsigned half = kLoopThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      sums[threadIdx.x] = cw_combine(monoid, csr.type, sums[threadIdx.x], sums[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) parts[blockIdx.x] = sums[0];
}

}  // namespace
}  // namespace cw::sparse

cw_status cw_cuda_reduce(const cw_context *context, const cw_csr *csr, cw_monoid monoid,
                         cw_scalar *parts, int32_t count) {
  using namespace cw::sparse;
  Scratch scratch(context);
  auto *found = take<cw_scalar>(&scratch, count);
  CW_TRY(scratch.status);
  CW_TRY(cw::launch(context, fold_values, {count, kLoopThreads}, *csr, monoid, found));
  return cw_copy(context, parts, found, count * sizeof *parts);
}
