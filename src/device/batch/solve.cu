// LU solve, and the rescue. A warp streams the factors of its cells once, while x stays in shared
// memory if it fits there. The first blocks of the same launch solve the rescued cells.
#include "batch/rescue.h"
#include "device/batch/copies.cuh"
#include "device/batch/kernels.h"

namespace {

constexpr int kSteps = 16;  // whose factors are fetched while the ones before are used
constexpr int kRescueThreads = 768;

// One thread's part: one place of every step, for one cell.
struct Lane {
  int64_t cell;
  int place;
  int width;
  bool active;
};

struct Batch {
  double values[kSteps];
  unsigned updates[kSteps];
};

template <class Row>
__device__ __forceinline__ void substitute(const cw_lu_job &job, const Lane &lane, const Row &x) {
  const int64_t stored = job.first + lane.cell;
  const int in_tile = int(stored) & (job.tile - 1);
  const double *values = job.factors + (stored - in_tile) * job.stream.length + in_tile;
  const auto *updates = reinterpret_cast<const unsigned *>(job.stream.updates);
  const int length = lane.active ? job.stream.length : 0;
  const auto fetch = [&](int first) {
    Batch batch;
#pragma unroll
    for (int k = 0; k < kSteps; k++) {
      const int place = first + k * lane.width + lane.place;
      batch.updates[k] = place < length ? __ldg(updates + place) : CW_NO_ROW;
      batch.values[k] = place < length ? cw::load_once(values + unsigned(place * job.tile)) : 0;
    }
    return batch;
  };
  Batch now = fetch(0);
  cw::finish_copies();
  __syncwarp();
  for (int first = 0; first < job.stream.length; first += kSteps * lane.width) {
    const Batch next = fetch(first + kSteps * lane.width);
#pragma unroll
    for (int k = 0; k < kSteps; k++) {
      const int row = int(now.updates[k] & 0xFFFF);
      const int column = int(now.updates[k] >> 16);
      if (row != CW_NO_ROW) x(row) = fma(-now.values[k], x(column), row == column ? 0 : x(row));
      __syncwarp();
    }
    now = next;
  }
}

__device__ __attribute__((noinline)) void solve_rescued(const cw_lu_job &job, int shared_bytes) {
  cw_rescue_solve(&job, int(blockIdx.x), cw::dynamic_shared<char>(), shared_bytes);
}

template <bool kOnChip>
__global__ void __launch_bounds__(CW_WARP, 16)
    solve(const __grid_constant__ cw_lu_job job, int shared_bytes) {
  if (int(blockIdx.x) < job.rescue.teams) return solve_rescued(job, shared_bytes);
  const int n = job.pattern.species;
  const int cells = CW_WARP / job.stream.width;
  const int local = int(threadIdx.x) % cells;
  const int64_t cell = int64_t(blockIdx.x - job.rescue.teams) * cells + local;
  const Lane lane = {cell, int(threadIdx.x) / cells, job.stream.width, cell < job.systems.cells};
  const int verdict = lane.active ? job.verdicts[job.first + cell] : CW_CELL_RESCUED;
  const cw_view &b = job.systems.arrays[CW_B];
  const cw_view &out = job.systems.arrays[CW_X];
  const auto x = [&](int i) -> double & {
    if (!kOnChip && i < n) return *cw_at(&out, cell, i);
    return cw::dynamic_shared<double>()[(kOnChip ? i : i - n) * cells + local];
  };
  for (int i = n + lane.place; i < job.stream.rows; i += lane.width) x(i) = 0;

  Lane working = lane;  // off chip, a rescued cell's x is not ours to touch
  if (!kOnChip) working.active = verdict != CW_CELL_RESCUED;
  for (int i = lane.place; i < n && working.active; i += lane.width) {
    if (kOnChip)
      cw::start_copy(&x(i), cw_at(&b, cell, i));
    else
      x(i) = *cw_at(&b, cell, i);
  }
  substitute(job, working, x);

  const int rows = verdict == CW_CELL_RESCUED ? 0 : n;
  double zero_if_finite = 0;
#pragma unroll 4
  for (int i = lane.place; i < rows; i += lane.width) {
    zero_if_finite = fma(x(i), 0.0, zero_if_finite);
    if (kOnChip) *cw_at(&out, cell, i) = x(i);
  }
  const unsigned same_cell = unsigned(UINT32_MAX / ((uint64_t(1) << cells) - 1)) << local;
  const bool finite = !(__ballot_sync(cw::kAllLanes, zero_if_finite != 0) & same_cell);
  const int status = cw_status_after_solve(verdict, finite);
  for (int i = lane.place; i < rows && cw_has_failed(status); i += lane.width)
    *cw_at(&out, cell, i) = NAN;
  if (rows > 0 && lane.place == 0) cw_record(&job.outcome, cell, status);
}

__global__ void __launch_bounds__(kRescueThreads)
    rescue(const __grid_constant__ cw_lu_job job, int shared_bytes) {
  cw_rescue_setup(&job, int(blockIdx.x), cw::dynamic_shared<char>(), shared_bytes);
}

}  // namespace

cw_status cw_cuda_solve(const cw_context *context, const cw_lu_job *job) {
  const int cells = CW_WARP / job->stream.width;
  const size_t bytes = sizeof(double) * job->stream.rows * cells;
  const bool on_chip = bytes <= size_t(context->card.shared_bytes_per_block - 1024);
  const cw::Shape shape = {job->rescue.teams + cw_divide_up(job->systems.cells, cells), CW_WARP,
                           on_chip ? bytes : bytes - sizeof(double) * job->pattern.species * cells};
  return cw::launch(context, on_chip ? solve<true> : solve<false>, shape, *job,
                    int(shape.shared_bytes));
}

cw_status cw_cuda_rescue(const cw_context *context, const cw_lu_job *job) {
  const int n = job->pattern.species;
  const int bytes =
      int(cw_min(cw_bench_bytes(&job->pattern), context->card.shared_bytes_per_block - 1024));
  const cw::Shape shape = {job->rescue.teams,
                           int(cw_min(cw_round_up(3 * n, CW_WARP), kRescueThreads)), size_t(bytes)};
  return cw::launch(context, rescue, shape, *job, bytes);
}
