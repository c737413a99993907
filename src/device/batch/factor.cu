// LU set-up. A block factors one tile after another, in shared memory if a tile fits there. A
// thread holds two cells, and the threads of a warp apply one bundle of operations at a time.
#include "device/batch/kernels.h"

#define CW_LANES CW_FACTOR_LANES
#include "device/batch/copies.cuh"
#include "device/batch/lanes.cuh"
// This needs the lanes.
#include "batch/factor_tile.h"

// A thread copies values of one cell, so that a warp fills a run of shared memory.
CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile) {
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  const int pair = int(threadIdx.x) & (tile->pitch - 1);
  const int64_t cell = tile->cell - pair * CW_LANES + (threadIdx.x & (job->tile - 1));
  const int count = view->length * job->tile;
  const int64_t step = tile->members / CW_LANES * view->strides.entry;
  const double *from = cw_at(view, cw_min(cell, job->systems.cells - 1), tile->rank / CW_LANES);
  double *to = tile->slots[-pair].at;
  const double factor = cw_factor_of(&job->systems, cell);
  if (!tile->on_chip || job->shape.tune[2]) {
    constexpr int kAtOnce = 12;
    for (int first = int(threadIdx.x); first < count; first += kAtOnce * int(blockDim.x)) {
      double values[kAtOnce];
#pragma unroll
      for (int k = 0; k < kAtOnce; k++, from += step)
        values[k] = first + k * int(blockDim.x) < count ? __ldg(from) : 0;
#pragma unroll
      for (int k = 0; k < kAtOnce; k++)
        if (first + k * int(blockDim.x) < count)
          to[first + k * int(blockDim.x)] = factor * values[k];
    }
    return;
  }
#pragma unroll 2
  for (int at = int(threadIdx.x); at < count; at += int(blockDim.x), from += step)
    cw::start_copy(to + at, from);
  cw::finish_copies();
  if (!job->systems.shifted) return;
#pragma unroll 2
  for (int at = int(threadIdx.x); at < count; at += int(blockDim.x)) to[at] *= factor;
}

// Starts fetching the values of the block's next tile.
CW_TEAM void prefetch_values(const cw_lu_job *job, const cw_tile *tile) {
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  const int64_t cell = tile->cell + int64_t(job->shape.crowd.teams) * job->tile;
  if (cell + CW_LANES > job->systems.cells) return;
  if (view->strides.entry == 1) {
    if (tile->rank < CW_LANES) cw::prefetch(cw_at(view, cell + tile->rank, 0), view->length);
  } else if (cell % 4 == 0) {
    CW_EACH_ITEM (e, 0, view->length) cw::prefetch(cw_at(view, cell, e));
  }
}

// The steps of CUDA's own reciprocal, without its branch for extreme values: so the lanes overlap.
CW_TEAM cw_lanes cw_invert(cw_lanes u) {
#ifdef __CUDA_ARCH__
  cw_lanes y;
  CW_EACH_LANE (l) {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y[l]) : "d"(u[l]));
    y[l] = __hiloint2double(__double2hiint(y[l]), __double2hiint(u[l]) + 0x300402);
  }
  const cw_lanes error = cw_fma(-u, y, cw_all(1));
  y = cw_fma(y, cw_fma(error, error, error), y);
  return cw_fma(-y, cw_fma(-u, y, cw_all(1)), -y);
#else
  return -cw_reciprocal(u);
#endif
}

CW_TEAM cw_lanes *find_slot(const cw_tile *tile, unsigned word, int half) {
  if (tile->on_chip) return cw::look_up<cw_lanes>(tile->address, tile->pitch, word, half);
  return &CW_SLOT(cw_half(word, half));
}

CW_TEAM void apply_words(const cw_tile *tile, uint4 words, int terms, cw_marks *worst) {
  const cw_operands operands = {find_slot(tile, words.x, 0),
                                find_slot(tile, words.x, 1),
                                {{find_slot(tile, words.y, 0), find_slot(tile, words.y, 1)},
                                 {find_slot(tile, words.z, 0), find_slot(tile, words.z, 1)},
                                 {find_slot(tile, words.w, 0), find_slot(tile, words.w, 1)}},
                                words.x >> 16 < CW_INVERT,
                                words.x >> 16 == CW_INVERT};
  cw_apply(&operands, terms, worst);
}

// Bundles and instructions are read as whole words, which then need no unpacking while in flight.
CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *worst) {
  const auto *bundles = reinterpret_cast<const unsigned *>(job->bundles.bundles);
  const auto *instructions = reinterpret_cast<const uint4 *>(job->bundles.operations) + tile->rank;
  const int count = job->bundles.count;
  int turn = int(threadIdx.x) / CW_WARP;
  unsigned next_bundle = __ldg(bundles + turn);
  uint4 next_words = __ldg(instructions);
  if (job->shape.tune[0] == 1) prefetch_values(job, tile);
#pragma unroll 1
  while (turn < count) {
    const unsigned bundle = next_bundle;
    const uint4 words = next_words;
    turn += job->shape.bundles.workers;
    instructions += tile->members;
    if (turn < count) {
      next_bundle = __ldg(bundles + turn);
      next_words = __ldg(instructions);
    }
#pragma unroll 1
    for (unsigned barriers = bundle & 0xFFFF; barriers > 0; barriers--) __syncthreads();
    if ((words.x & 0xFFFF) != CW_NO_SLOT)
      CW_WITH_TERMS(bundle >> 16, terms, apply_words(tile, words, terms, worst));
  }
  if (job->shape.tune[0] == 2) prefetch_values(job, tile);
}

CW_TEAM void cw_store_factor(const cw_tile *, cw_lanes *to, cw_lanes value) {
  __stcs(reinterpret_cast<double2 *>(to), make_double2(value[0], value[1]));
}

namespace {

template <bool kOnChip, bool kLoop>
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
  tile.on_chip = kOnChip;
  if (kOnChip) tile.address = cw::address_of(tile.slots);
  tile.tallies = tallies + pair * CW_LANES;
  for (int64_t cell = int64_t(blockIdx.x) * job.tile; cell < job.systems.cells;
       cell += int64_t(gridDim.x) * job.tile) {
    tile.cell = cell + pair * CW_LANES;
    tile.factors =
        reinterpret_cast<cw_lanes *>(job.factors + (job.first + cell) * job.stream.length) + pair;
    tile.diagonal = tile.factors;  // shared memory has no room to spare
    cw_factor_tile(&job, &tile);
    if (!kLoop) break;
  }
}

}  // namespace

cw_status cw_cuda_factor(const cw_context *context, const cw_lu_job *job) {
  const bool on_chip = job->shape.crowd.scratch_bytes == 0;
  const cw::Shape shape = {
      cw_min(on_chip && job->shape.tune[3] ? INT32_MAX : job->shape.crowd.teams,
             cw_divide_up(job->systems.cells, job->tile)),
      job->shape.bundles.workers * CW_WARP, on_chip ? sizeof(double) * job->slots * job->tile : 0};
  return cw::launch(context,
                    on_chip ? (job->shape.tune[3] ? factor<true, false> : factor<true, true>)
                            : factor<false, true>,
                    shape, *job);
}
