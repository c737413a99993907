// The passes of CG and BiCGStab in one resident kernel, with a grid-wide barrier between passes.
//
// Every block adds all blocks' sums in the same order and advances its own copy of the scalars, so
// the blocks agree on each step without a second barrier.
#include "sparse/iterative.h"

#include <cooperative_groups.h>

#include "device/sparse/tile.cuh"

namespace cw::sparse {
namespace {

constexpr int kRowsInFlight = 4;
constexpr int kPassesPerLaunch = 2048;  // so that no launch holds the GPU for long

__device__ __forceinline__ void synchronize_grid() {
  if (gridDim.x == 1)
    __syncthreads();
  else
    cooperative_groups::this_grid().sync();
}

template <cw_step Step>
struct RowStep {
  const cw_system &system;
  const cw_progress &at;
  double sums[CW_SUMS] = {};

  __device__ __forceinline__ void operator()(int32_t i, double product) {
    const cw_row row = cw_load_row(&system, i);
    cw_step_row(Step, &system, &at, i, &row, product, sums);
  }

  __device__ __forceinline__ void multiply(const cw_tiling &tiling) {
    // Products alternate in direction, so that each starts on what the last left in the L2 cache.
    const bool backwards =
        system.method == CW_METHOD_CG ? at.krylov.iterations % 2 : Step == CW_STAB_SMOOTH;
    multiply_tiles(tiling, cw_multiplicand(&system, Step), backwards, *this);
    if (tiling.split_count == 0) return;
    synchronize_grid();
    finish_splits(tiling, *this);
  }

  __device__ __forceinline__ void sweep() {
    constexpr int kRows = Step == CW_STAB_UPDATE ? kRowsInFlight / 2 : kRowsInFlight;
    const int32_t stride = int32_t(gridDim.x * blockDim.x), last = system.matrix.rows - 1;
    for (int32_t first = int32_t(thread_index()); first <= last; first += kRows * stride) {
      cw_row rows[kRows];
#pragma unroll
      for (int k = 0; k < kRows; k++)
        rows[k] = cw_load_row(&system, first + k * stride <= last ? first + k * stride : first);
#pragma unroll
      for (int k = 0; k < kRows; k++)
        if (first + k * stride <= last)
          cw_step_row(Step, &system, &at, first + k * stride, &rows[k], 0, sums);
    }
  }
};

// Runs one pass, and leaves each warp's sums in `warp_sums`.
template <cw_step Step, int Sums>
__device__ __forceinline__ int run_pass(const cw_tiling &tiling, const cw_system &system,
                                        const cw_progress &at, double (*warp_sums)[kWarp]) {
  RowStep<Step> step{system, at};
  if (cw_multiplies(Step))
    step.multiply(tiling);
  else
    step.sweep();
#pragma unroll
  for (int n = 0; n < Sums; n++) {
    const double sum = lane_sum(step.sums[n]);
    if (lane_index() == 0) warp_sums[n][threadIdx.x / kWarp] = sum;
  }
  return Sums;
}

// Ends a pass in all blocks. Warp n carries sum n, from the warps through `parts` to `totals`.
__device__ __forceinline__ void sum_over_grid(int count, const double (*warp_sums)[kWarp],
                                              double *parts, double *totals) {
  const int n = int(threadIdx.x / kWarp), lane = lane_index();
  parts += n * gridDim.x;
  if (count > 0) __syncthreads();
  if (n < count) {
    const double sum = lane_sum(lane < int(blockDim.x / kWarp) ? warp_sums[n][lane] : 0);
    if (lane == 0) parts[blockIdx.x] = sum;
  }
  synchronize_grid();
  if (n < count) {
    double sum = 0;
#pragma unroll 5
    for (int block = lane; block < int(gridDim.x); block += kWarp) sum += __ldcg(parts + block);
    sum = lane_sum(sum);
    if (lane == 0) totals[n] = sum;
  }
  if (count > 0) __syncthreads();
}

// `parts` holds two sets of sums, as a block may be one pass ahead of another.
__global__ void __launch_bounds__(kMostThreads, 1)
    run_passes(const __grid_constant__ cw_tiling tiling, const __grid_constant__ cw_system system,
               cw_progress start, double *parts, cw_progress *end) {
  __shared__ cw_progress at;
  __shared__ double warp_sums[CW_SUMS][kWarp], totals[CW_SUMS];
  if (threadIdx.x == 0) at = start;
  if (threadIdx.x < CW_SUMS) totals[threadIdx.x] = 0;
  __syncthreads();
  for (int pass = 0; pass < kPassesPerLaunch && at.step != CW_DONE; pass++) {
    int count = 0;
    switch (at.step) {
#define CASE(step, sums) \
  case step: count = run_pass<step, sums>(tiling, system, at, warp_sums); break;
      CW_STEPS(CASE)
      case CW_DONE: break;
    }
    sum_over_grid(count, warp_sums, parts + pass % 2 * CW_SUMS * gridDim.x, totals);
    if (threadIdx.x == 0) at.step = cw_advance(&system, &at, totals);
    __syncthreads();
  }
  if (thread_index() == 0) *end = at;
}

size_t workspace_bytes(const cw_context *context, const cw_tiling *) {
  return sizeof(cw_progress) + 2 * CW_SUMS * context->card.multiprocessors * sizeof(double);
}

// At most one block on each multiprocessor, and no more warps than have work.
cw_status choose_shape(const cw_context *context, const cw_tiling &tiling, Shape *shape) {
  int cooperative = 0;
  CW_CUDA(cudaDeviceGetAttribute(&cooperative, cudaDevAttrCooperativeLaunch, context->device));
  const int64_t most_blocks = cooperative ? context->card.multiprocessors : 1;
  const int64_t wanted = cw_max(tiling.tiles, cw_divide_up(tiling.csr.rows, kRowsInFlight * kWarp));
  const int64_t warps =
      cw_min(cw_max(cw_divide_up(wanted, most_blocks), CW_SUMS), kMostThreads / kWarp);
  int threads = int(warps) * kWarp;
  while (shared_bytes(threads, 0) > size_t(context->card.shared_bytes_per_block) * 3 / 4)
    threads -= kWarp;
  *shape = {cw_min(cw_max(cw_divide_up(wanted, warps), 1), most_blocks), threads,
            shared_bytes(threads, tiling.hot_count)};
  return CW_OK;
}

cw_status iterate(const cw_context *context, const cw_tiling *tiling, const cw_system *system,
                  void *workspace, cw_progress *progress) {
  Shape shape;
  CW_TRY(choose_shape(context, *tiling, &shape));
  cudaLaunchAttribute together = {};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = shape.blocks > 1;
  shape.attribute = &together;
  auto *end = static_cast<cw_progress *>(workspace);
  auto *parts = reinterpret_cast<double *>(end + 1);
  while (progress->step != CW_DONE) {
    CW_TRY(launch(context, run_passes, shape, *tiling, *system, *progress, parts, end));
    CW_TRY(cw_copy(context, progress, end, sizeof *progress));
  }
  return CW_OK;
}

}  // namespace
}  // namespace cw::sparse

const cw_iterative_operations cw_cuda_iterative = {cw::sparse::workspace_bytes,
                                                   cw::sparse::iterate};
