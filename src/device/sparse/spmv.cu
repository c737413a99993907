// y = alpha A x + beta y on the GPU: a kernel for the tiles, and one for the rows that they split.
#include "device/sparse/tile.cuh"

namespace cw::sparse {
namespace {

struct Blend {
  double alpha, beta;
  double *y;
  __device__ void operator()(int32_t row, double sum) const { cw_blend(alpha, sum, beta, y + row); }
};

__global__ void __launch_bounds__(kMostThreads, 1)
    blend_tiles(cw_tiling tiling, const double *__restrict__ x, Blend blend) {
  multiply_tiles(tiling, x, false, blend);
}

__global__ void __launch_bounds__(kMostThreads) blend_splits(cw_tiling tiling, Blend blend) {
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

cw_status apply(const cw_context *context, const cw_tiling *tiling, double alpha, const double *x,
                double beta, double *y) {
  const Blend blend = {alpha, beta, y};
  CW_TRY(launch(context, blend_tiles, choose_shape(context->card, *tiling), *tiling, x, blend));
  const int64_t split_blocks =
      cw_max(tiling->long_splits, cw_divide_up(tiling->split_count, kMostThreads / kSplitLanes));
  return launch(context, blend_splits, {split_blocks, kMostThreads}, *tiling, blend);
}

}  // namespace
}  // namespace cw::sparse

const cw_spmv_operations cw_cuda_spmv = {cw::sparse::plan_tiling, cw::sparse::apply};
