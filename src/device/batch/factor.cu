// LU set-up. A block factors one tile after another, in shared memory if a tile fits there. A
// thread holds two cells, and the threads of a warp apply one bundle of operations at a time.
#include "device/batch/kernels.h"

#define CW_LANES CW_FACTOR_LANES
#include "device/batch/copies.cuh"
#include "device/batch/lanes.cuh"
// This needs the lanes.
#include "batch/factor_tile.h"

CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile, cw_lanes factor) {
  constexpr int kAtOnce = 6;
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  const int given = job->pattern.given;
  const int64_t step = tile->members * view->strides.entry;
  const double *from[CW_LANES];
  CW_EACH_LANE (l)
    from[l] = cw_at(view, cw_min(tile->cell + l, job->systems.cells - 1), tile->rank);
  for (int first = tile->rank; first < given; first += kAtOnce * tile->members) {
    cw_lanes values[kAtOnce] = {};
#pragma unroll
    for (int k = 0; k < kAtOnce; k++) {
      CW_EACH_LANE (l) {
        if (first + k * tile->members < given) values[k][l] = __ldg(from[l]);
        from[l] += step;
      }
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; k++)
      if (first + k * tile->members < given)
        CW_SLOT(first + k * tile->members) = factor * values[k];
  }
}

// Starts fetching the values of the block's next tile.
CW_TEAM void prefetch_values(const cw_lu_job *job, const cw_tile *tile) {
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  const int64_t cell = tile->cell + int64_t(gridDim.x) * job->tile;
  if (cell + CW_LANES > job->systems.cells) return;
  if (view->strides.entry == 1) {
    if (tile->rank < CW_LANES) cw::prefetch(cw_at(view, cell + tile->rank, 0), view->length);
  } else if (cell % 4 == 0) {
    CW_EACH_ITEM (e, 0, view->length) cw::prefetch(cw_at(view, cell, e));
  }
}

namespace {

struct Fetched {
  cw_bundle bundle;
  cw_instruction operation;
};

template <class Words, class T>
__device__ __forceinline__ T load_as(const T *from) {
  const Words words = __ldg(reinterpret_cast<const Words *>(from));
  T value;
  memcpy(&value, &words, sizeof value);
  return value;
}

}  // namespace

CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *worst) {
  constexpr int kAhead = 2;
  const int warp = int(threadIdx.x) / CW_WARP;
  const int size = job->shape.bundles.size;
  const int end = __ldg(&job->bundles.starts[warp + 1]);
  const cw_instruction *operations = job->bundles.operations + (tile->rank - warp * size);
  const auto fetch = [&](int at) {
    at = min(at, end - 1);
    return Fetched{load_as<unsigned>(job->bundles.bundles + at),
                   load_as<uint4>(operations + at * size)};
  };
  if (job->shape.tune[0] == 1) prefetch_values(job, tile);
  int at = __ldg(&job->bundles.starts[warp]);
  Fetched ahead[kAhead];
#pragma unroll
  for (int k = 0; k < kAhead; k++) ahead[k] = fetch(at + k);
  while (at < end) {
#pragma unroll
    for (int k = 0; k < kAhead && at < end; k++, at++) {
      const Fetched now = ahead[k];
      ahead[k] = fetch(at + kAhead);
#pragma unroll 1
      for (int passed = 0; passed < now.bundle.barriers; passed++) __syncthreads();
      if (now.operation.target != CW_NO_SLOT)
        CW_WITH_TERMS(now.bundle.terms, terms, cw_apply(tile, &now.operation, terms, worst));
    }
  }
  if (job->shape.tune[0] == 2) prefetch_values(job, tile);
}

CW_TEAM void cw_store_factor(const cw_tile *, cw_lanes *to, cw_lanes value) {
  __stcs(reinterpret_cast<double2 *>(to), make_double2(value[0], value[1]));
}

namespace {

template <bool kOnChip>
__global__ void __launch_bounds__(CW_FACTOR_THREADS) factor(const __grid_constant__ cw_lu_job job) {
  __shared__ cw_tally tallies[CW_WIDEST_TILE];
  cw_tile tile = {};
  tile.pitch = job.tile / CW_LANES;
  tile.rank = int(threadIdx.x) / tile.pitch;
  tile.members = int(blockDim.x) / tile.pitch;
  const int pair = int(threadIdx.x) % tile.pitch;
  char *scratch = job.scratch + blockIdx.x * job.shape.crowd.scratch_bytes;
  tile.slots =
      (kOnChip ? cw::dynamic_shared<cw_lanes>() : reinterpret_cast<cw_lanes *>(scratch)) + pair;
  tile.tallies = tallies + pair * CW_LANES;
  for (int64_t cell = int64_t(blockIdx.x) * job.tile; cell < job.systems.cells;
       cell += int64_t(gridDim.x) * job.tile) {
    tile.cell = cell + pair * CW_LANES;
    tile.factors =
        reinterpret_cast<cw_lanes *>(job.factors + (job.first + cell) * job.stream.length) + pair;
    tile.diagonal = tile.factors;  // shared memory has no room to spare
    cw_factor_tile(&job, &tile);
  }
}

}  // namespace

cw_status cw_cuda_factor(const cw_context *context, const cw_lu_job *job) {
  const bool on_chip = job->shape.crowd.scratch_bytes == 0;
  const cw::Shape shape = {
      cw_min(job->shape.crowd.teams, cw_divide_up(job->systems.cells, job->tile)),
      job->shape.bundles.workers * CW_WARP, on_chip ? sizeof(double) * job->slots * job->tile : 0};
  return cw::launch(context, on_chip ? factor<true> : factor<false>, shape, *job);
}
