// LU set-up. A block factors one tile in shared memory or, if none fits there, one tile after
// another in device memory. A thread holds CW_LANES cells, as the includer defines.
#ifndef CELLWISE_DEVICE_BATCH_FACTOR_CUH
#define CELLWISE_DEVICE_BATCH_FACTOR_CUH

#include <type_traits>

#include "device/batch/lanes.cuh"
// These need the lanes.
#include "device/batch/loading.cuh"
#include "device/batch/turns.cuh"
// And this the records.
#include "batch/settle.h"

CW_TEAM void cw_store_factor(const cw_tile *, cw_lanes *to, cw_lanes value) {
  using Vector = std::conditional_t<CW_LANES == 2, double2, double>;
  __stcs(reinterpret_cast<Vector *>(to), reinterpret_cast<const Vector &>(value));
}

namespace {

__device__ __forceinline__ cw_tally *tallies() {
  __shared__ cw_tally of_cells[CW_WIDEST_TILE];
  return of_cells;
}

// This thread's view of the tile that starts at `cell`.
template <bool kOnChip, int kTile>
__device__ __forceinline__ cw_tile tile_at(const cw_lu_job &job, unsigned cell) {
  cw_tile tile = {};
  tile.pitch = kTile / CW_LANES;
  tile.rank = int(threadIdx.x / tile.pitch);
  tile.members = job.shape.members;
  const int column = int(threadIdx.x % tile.pitch);
  char *scratch = job.scratch + blockIdx.x * job.shape.crowd.scratch_bytes;
  tile.slots =
      (kOnChip ? cw::dynamic_shared<cw_lanes>() : reinterpret_cast<cw_lanes *>(scratch)) + column;
  tile.on_chip = kOnChip;
  if (kOnChip) tile.address = cw::address_of(tile.slots);
  tile.tallies = tallies() + column * CW_LANES;
  tile.cell = cell + column * CW_LANES;
  tile.factors =
      reinterpret_cast<cw_lanes *>(job.factors + (job.first + cell) * job.stream.length) + column;
  tile.diagonal = tile.factors;  // shared memory has no room to spare
  return tile;
}

// This is seldom called, and is kept apart so that it takes no registers from the usual path.
template <bool kOnChip, int kTile>
__device__ __attribute__((noinline)) void settle(const cw_lu_job &job, unsigned cell) {
  const cw_tile tile = tile_at<kOnChip, kTile>(job, cell);
  cw_settle_tile(&job, &tile);
}

// What keeps a launch's blocks from waiting for memory.
struct Pacing {
  unsigned ahead;  // each block has the values of the tile so many cells on brought to the cache
  unsigned bytes;  // of those
};

template <bool kOnChip, int kTile>
__global__ void __launch_bounds__(CW_FACTOR_THREADS)
    factor(const __grid_constant__ cw_lu_job job, Pacing pacing) {
  unsigned cell = blockIdx.x * kTile;
  if (threadIdx.x == 0 && pacing.bytes > 0 && cell + pacing.ahead + kTile <= job.systems.cells)
    cw::prefetch(cw_at(&job.systems.arrays[CW_VALUES], cell + pacing.ahead, 0), pacing.bytes);
  do {
    const cw_tile tile = tile_at<kOnChip, kTile>(job, cell);
    if (cw_factor_tile(&job, &tile)) settle<kOnChip, kTile>(job, cell);
  } while (!kOnChip && (cell += gridDim.x * kTile) < job.systems.cells);
}

template <bool kOnChip, int kTile>
cw_status launch_factor(const cw_context *context, const cw_lu_job *job) {
  const cw_view &values = job->systems.arrays[CW_VALUES];
  const bool packed = values.strides.entry == 1 && values.strides.cell <= 2 * values.length;
  const int64_t span = (kTile - 1) * values.strides.cell + values.length;
  const int64_t tiles = cw_divide_up(job->systems.cells, kTile);
  Pacing pacing = {};
  pacing.ahead = job->shape.tiles_ahead * kTile;
  pacing.bytes = packed && pacing.ahead > 0 ? unsigned(span * sizeof(double)) : 0;
  const cw::Shape shape = {kOnChip ? tiles : cw_min(tiles, job->shape.crowd.teams),
                           job->shape.bundles.workers * CW_WARP,
                           kOnChip ? sizeof(double) * job->slots * kTile : 0};
  return cw::launch(context, factor<kOnChip, kTile>, shape, *job, pacing);
}

}  // namespace

#endif
