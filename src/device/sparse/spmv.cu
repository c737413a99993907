// y = alpha A x + beta y on the GPU: a kernel for the tiles, and one for the rows that they split.
#include "device/sparse/tile.cuh"

namespace cw::sparse {
namespace {

// From compute capability 9.0 on, a kernel may start while the one ahead of it on the stream runs,
// once that has admitted it. It must then wait for that one before it reads what that writes.
__device__ __forceinline__ void wait_for_kernel_ahead() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ __forceinline__ void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

struct Blend {
  double alpha, beta;
  double *y;
  __device__ void operator()(int32_t row, double sum) const { cw_blend(alpha, sum, beta, y + row); }
};

// Late tiles need nothing from the two kernels ahead, but must not end the product before those.
__global__ void __launch_bounds__(kMostThreads, 1)
    blend_tiles(cw_tiling tiling, const double *x, Blend blend, bool late) {
  const auto begin = [late] {
    if (!late) wait_for_kernel_ahead();
    admit_next_kernel();
  };
  multiply_tiles(tiling, x, false, begin, blend);
  if (late && blockIdx.x == gridDim.x - 1) wait_for_kernel_ahead();
}

__global__ void __launch_bounds__(kMostThreads, 2) blend_splits(cw_tiling tiling, Blend blend) {
  admit_next_kernel();
  wait_for_kernel_ahead();
  finish_splits(tiling, blend);
}

// Many small blocks even out the multiprocessors' speeds; but each block must load the hot columns.
Shape choose_shape(const cw_device_info &card, const cw_tiling &tiling) {
  if (tiling.hot_count > 0)
    return {card.multiprocessors, kMostThreads, shared_bytes(kMostThreads, tiling.hot_count)};
  constexpr int kWarps = 8, kThreads = kWarps * kWarp, kTilesPerWarp = 2;
  const int64_t most = cw_divide_up(tiling.tiles, kWarps);
  const int64_t resident = card.multiprocessors * (kMostThreads / kThreads);
  return {cw_min(most, cw_max(resident, most / kTilesPerWarp)), kThreads,
          shared_bytes(kThreads, 0)};
}

// The split rows are finished while the late tiles run.
cw_status apply(const cw_context *context, const cw_tiling *tiling, double alpha, const double *x,
                double beta, double *y) {
  cudaLaunchAttribute overlap = {};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const auto run = [&](auto kernel, Shape shape, auto... arguments) {
    if (tiling->overlaps) shape.attribute = &overlap;
    return launch(context, kernel, shape, arguments...);
  };
  const Blend blend = {alpha, beta, y};
  const auto run_tiles = [&](int32_t first, int32_t count, bool late) {
    cw_tiling part = *tiling;
    part.labels += first;
    part.tiles = count;
    return count == 0 ? CW_OK
                      : run(blend_tiles, choose_shape(context->card, part), part, x, blend, late);
  };
  const int32_t late = tiling->hot_count > 0 ? 0 : tiling->late_tiles, early = tiling->tiles - late;
  const int64_t split_blocks =
      cw_max(tiling->long_splits, cw_divide_up(tiling->split_count, kMostThreads / kSplitLanes));
  CW_TRY(run_tiles(0, early, false));
  CW_TRY(run(blend_splits, {split_blocks, kMostThreads}, *tiling, blend));
  return run_tiles(early, late, true);
}

}  // namespace
}  // namespace cw::sparse

const cw_spmv_operations cw_cuda_spmv = {cw::sparse::plan_tiling, cw::sparse::apply};
