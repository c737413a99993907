// LU set-up. A block factors one tile after another, in shared memory if a tile fits there. A
// thread holds two cells, and the threads of a warp apply one bundle of operations at a time.
#include "device/batch/kernels.h"

#define CW_LANES CW_FACTOR_LANES
#include "device/batch/copies.cuh"
#include "device/batch/lanes.cuh"
// This needs the lanes.
#include "batch/factor_tile.h"

// The memory system has most bytes in flight when a warp reads long runs, so it takes `run`
// neighbouring entries of a few cells at a time.
CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile) {
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  const int pair = int(threadIdx.x) & (tile->pitch - 1);
  const int lane = int(threadIdx.x) % CW_WARP;
  const int64_t first = tile->cell - pair * CW_LANES;
  if (tile->on_chip && !(job->shape.tune[2] & 1)) {
    const int across =
        view->strides.entry == 1 ? min(job->shape.tune[2] >> 1, job->tile) : job->tile;
    const int run = CW_WARP >> (__ffs(across) - 1);
    const int start = int(threadIdx.x) / CW_WARP * run + (lane >> (__ffs(across) - 1));
    const int step = job->shape.bundles.workers * run;
#pragma unroll 1
    for (int local = lane & (across - 1); local < job->tile; local += across) {
      const double *from = cw_at(view, cw_min(first + local, job->systems.cells - 1), start);
      double *to = tile->slots[-pair].at + local;
#pragma unroll 2
      for (int e = start; e < view->length; e += step, from += step * view->strides.entry)
        cw::start_copy(to + e * job->tile, from);
    }
    cw::finish_copies();
    if (!job->systems.shifted) return;
    cw_lanes factor;
    CW_EACH_LANE (l) factor[l] = cw_factor_of(&job->systems, tile->cell + l);
    __syncthreads();
    CW_EACH_ITEM (e, 0, view->length) CW_SLOT(e) = factor * CW_SLOT(e);
    return;
  }
  constexpr int kAtOnce = 7;
  const int across =
      view->strides.entry == 1 ? min(job->shape.tune[2] >> 1, tile->pitch) : tile->pitch;
  const int run = CW_WARP >> (__ffs(across) - 1);
  const int start = int(threadIdx.x) / CW_WARP * run + (lane >> (__ffs(across) - 1));
  const int step = job->shape.bundles.workers * run;
#pragma unroll 1
  for (int local = lane & (across - 1); local < tile->pitch; local += across) {
    const double *from[CW_LANES];
    cw_lanes factor;
    CW_EACH_LANE (l) {
      const int64_t cell = cw_min(first + local * CW_LANES + l, job->systems.cells - 1);
      from[l] = cw_at(view, cell, start);
      factor[l] = cw_factor_of(&job->systems, cell);
    }
#pragma unroll 1
    for (int e = start; e < view->length; e += kAtOnce * step) {
      cw_lanes values[kAtOnce];
#pragma unroll
      for (int k = 0; k < kAtOnce; k++) {
        CW_EACH_LANE (l) {
          values[k][l] = e + k * step < view->length ? __ldg(from[l]) : 0;
          from[l] += step * view->strides.entry;
        }
      }
#pragma unroll
      for (int k = 0; k < kAtOnce; k++)
        if (e + k * step < view->length)
          tile->slots[(e + k * step) * tile->pitch + local - pair] = factor * values[k];
    }
  }
}

// Starts fetching the values of the block's next tile.
CW_TEAM void prefetch_values(const cw_lu_job *job, const cw_tile *tile) {
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  const int64_t cell = tile->cell + int64_t(job->shape.crowd.teams) * job->tile;
  if (cell + CW_LANES > job->systems.cells) return;
  const char *from = (const char *)cw_at(view, cell, 0);
#pragma unroll 1
  for (int at = tile->rank * 64; at < view->length * 16; at += tile->members * 64)
    cw::prefetch((const double *)(from + at));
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

CW_TEAM cw_lanes cw_read_in_turn([[maybe_unused]] const cw_tile *tile, const cw_lanes *slot) {
#ifdef __CUDA_ARCH__
  if (tile->on_chip) {
    cw_lanes value;
    asm volatile("ld.volatile.shared.v2.f64 {%0, %1}, [%2];" : "=d"(value[0]), "=d"(value[1]) : "r"(unsigned(__cvta_generic_to_shared(slot))) : "memory");
    return value;
  }
#endif
  return *slot;
}

CW_TEAM cw_operands decode(const cw_tile *tile, uint4 words, unsigned unused) {
  return {find_slot(tile, words.x, 0),
          find_slot(tile, words.x, 1),
          {{find_slot(tile, words.y, 0), find_slot(tile, words.y, 1)},
           {find_slot(tile, words.z, 0), find_slot(tile, words.z, 1)},
           {find_slot(tile, words.w, 0), find_slot(tile, words.w, 1)}},
          {words.y != unused, words.z != unused, words.w != unused},
          words.x >> 16 < CW_INVERT,
          words.x >> 16 == CW_INVERT};
}

// A warp decodes its bundle and asks for the next one before it waits for its turn.
CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *worst) {
  const auto *instructions = reinterpret_cast<const uint4 *>(job->bundles.operations) + tile->rank;
  const cw_bundle *bundle = job->bundles.bundles + threadIdx.x / CW_WARP;
  const int workers = job->shape.bundles.workers;
  uint4 words = __ldg(instructions);
  unsigned barriers = __ldg(&bundle->barriers);
  const int when = job->shape.tune[0] ? job->bundles.count * (4 - job->shape.tune[0]) / 4 : -1;
#pragma unroll 1
  for (int left = job->bundles.count - int(threadIdx.x) / CW_WARP - workers; left > 0;
       left -= workers) {
    const cw_operands operands = decode(tile, words, job->zero * 0x10001U);
    const bool busy = cw_half(words.x, 0) != CW_NO_SLOT;
    unsigned waits = barriers;
    words = __ldg(instructions += tile->members);
    barriers = __ldg(&(bundle += workers)->barriers);
    if (unsigned(when - left) < unsigned(workers)) prefetch_values(job, tile);
#pragma unroll 1
    for (; waits > 0; waits--) __syncthreads();
    if (busy) cw_apply(tile, &operands, CW_TERMS, worst);
  }
#pragma unroll 1
  for (; barriers > 0; barriers--) __syncthreads();
}

CW_TEAM void cw_store_factor(const cw_tile *, cw_lanes *to, cw_lanes value) {
  __stcs(reinterpret_cast<double2 *>(to), make_double2(value[0], value[1]));
}

namespace {

template <bool kOnChip, bool kLoop, int kThreads>
__global__ void __launch_bounds__(kThreads, 1) factor(const __grid_constant__ cw_lu_job job) {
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
      cw_min(on_chip && (job->shape.tune[3] & 1) ? INT32_MAX : job->shape.crowd.teams,
             cw_divide_up(job->systems.cells, job->tile)),
      job->shape.bundles.workers * CW_WARP, on_chip ? sizeof(double) * job->slots * job->tile : 0};
  return cw::launch(context,
                    !on_chip                  ? factor<false, true, 1024>
                    : job->shape.tune[3] == 0 ? factor<true, true, 1024>
                    : job->shape.tune[3] == 1 ? factor<true, false, 1024>
                    : job->shape.tune[3] == 2 ? factor<true, true, 768>
                                              : factor<true, false, 768>,
                    shape, *job);
}
