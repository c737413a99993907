// LU set-up. A block factors one tile in shared memory or, if none fits there, one tile after
// another in device memory. A thread holds two cells, and the threads of a warp apply one bundle of
// operations at a time.
#include "device/batch/kernels.h"

#define CW_LANES CW_FACTOR_LANES
#include "device/batch/copies.cuh"
#include "device/batch/lanes.cuh"
// This needs the lanes.
#include "batch/factor_tile.h"

// A warp copies a run of entries for each of a few cells. Longer runs keep more bytes in flight,
// and more cells meet fewer bank conflicts.
CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile) {
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  const int pair = int(threadIdx.x) & (tile->pitch - 1);
  const int across = view->strides.entry == 1 ? max(tile->pitch, CW_LANES) : job->tile;
  const int first = int(threadIdx.x) >> (__ffs(across) - 1);
  const int step = int(blockDim.x) >> (__ffs(across) - 1);
#pragma unroll 1
  for (int local = int(threadIdx.x) & (across - 1); local < job->tile; local += across) {
    const int64_t cell = cw_min(tile->cell - pair * CW_LANES + local, job->systems.cells - 1);
    const double *from = cw_at(view, cell, first);
    double *to = tile->slots[-pair].at + local;
#pragma unroll 4
    for (int e = first; e < view->length; e += step, from += step * view->strides.entry) {
      if (tile->on_chip)
        cw::start_copy(to + e * job->tile, from);
      else
        to[e * job->tile] = __ldg(from);
    }
  }
  cw_lanes factor;
  CW_EACH_LANE (l) factor[l] = cw_factor_of(&job->systems, tile->cell + l);
  cw::finish_copies();
  if (!job->systems.shifted) return;
  __syncthreads();
#pragma unroll 4
  CW_EACH_ITEM (e, 0, view->length) CW_SLOT(e) = factor * CW_SLOT(e);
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
    asm volatile("ld.volatile.shared.v2.f64 {%0, %1}, [%2];"
                 : "=d"(value[0]), "=d"(value[1])
                 : "r"(unsigned(__cvta_generic_to_shared(slot)))
                 : "memory");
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
CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *losses) {
  const auto *instructions = reinterpret_cast<const uint4 *>(job->bundles.operations) + tile->rank;
  const cw_bundle *bundle = job->bundles.bundles + threadIdx.x / CW_WARP;
  const int workers = job->shape.bundles.workers;
  uint4 words = __ldg(instructions);
  unsigned barriers = __ldg(&bundle->barriers);
#pragma unroll 1
  for (int left = job->bundles.count - int(threadIdx.x) / CW_WARP - workers; left > 0;
       left -= workers) {
    const cw_operands operands = decode(tile, words, job->zero * 0x10001U);
    const bool busy = cw_half(words.x, 0) != CW_NO_SLOT;
    unsigned waits = barriers;
    words = __ldg(instructions += tile->members);
    barriers = __ldg(&(bundle += workers)->barriers);
#pragma unroll 1
    for (; waits > 0; waits--) __syncthreads();
    if (busy) cw_apply(tile, &operands, CW_TERMS, losses);
  }
#pragma unroll 1
  for (; barriers > 0; barriers--) __syncthreads();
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
    if (kOnChip) break;
  }
}

}  // namespace

cw_status cw_cuda_factor(const cw_context *context, const cw_lu_job *job) {
  const bool on_chip = job->shape.crowd.scratch_bytes == 0;
  const cw::Shape shape = {cw_min(on_chip ? INT32_MAX : job->shape.crowd.teams,
                                  cw_divide_up(job->systems.cells, job->tile)),
                           job->shape.bundles.workers * CW_WARP,
                           on_chip ? sizeof(double) * job->slots * job->tile : 0};
  return cw::launch(context, on_chip ? factor<true> : factor<false>, shape, *job);
}
