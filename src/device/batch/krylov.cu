// BiCGStab and CG, one block to a cell. The cell lives in registers if it fits one of the compiled
// classes, and otherwise in device memory.
#include "device/batch/kernels.h"

#define CW_LANES 1
#include "device/batch/copies.cuh"
#include "device/batch/lanes.cuh"
// This needs the lanes.
#include "batch/krylov_loop.h"

namespace {

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
// These cards add across lanes faster by a product with a matrix of ones than by shuffles.
__device__ __forceinline__ double2 multiply_fragments(double a, double b) {
  double2 product;
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
               : "=d"(product.x), "=d"(product.y)
               : "d"(a), "d"(b), "d"(0.0));
  return product;
}

__device__ __forceinline__ double quad_total(double value) {
  return multiply_fragments(value, 1).x;
}

// Gives each lane a quarter of the warp's total; every quad has all four quarters.
__device__ __forceinline__ double quarter_total(double value) {
  const double2 quads = multiply_fragments(1, value);
  return quads.x + quads.y;
}
#else
__device__ __forceinline__ double add_lanes(double value, int nearest, int farthest) {
  for (int distance = nearest; distance <= farthest; distance *= 2)
    value += __shfl_xor_sync(cw::kAllLanes, value, distance);
  return value;
}

__device__ __forceinline__ double quad_total(double value) {
  return add_lanes(value, 1, 2);
}
__device__ __forceinline__ double quarter_total(double value) {
  return add_lanes(value, 4, 16);
}
#endif

constexpr int kMostWarps = CW_KRYLOV_THREADS / CW_WARP;

// By turn, sum and warp. The places of absent warps stay zero.
__shared__ __align__(16) double warp_totals[2 * CW_MOST_SUMS * kMostWarps];

// A barrier must follow.
__device__ __forceinline__ void clear_warp_totals() {
  if (blockDim.x == CW_WARP) return;
#pragma unroll 1
  CW_SHARE (at, 0, 2 * CW_MOST_SUMS * kMostWarps) warp_totals[at] = 0;
}

}  // namespace

// Sums that follow each other with no barrier between them take different turns.
CW_TEAM void cw_add_up(cw_lanes *sums, int count, int turn) {
#pragma unroll
  for (int k = 0; k < count; k++) sums[k][0] = quarter_total(sums[k][0]);
#pragma unroll
  for (int k = 0; k < count; k++) sums[k][0] = quad_total(sums[k][0]);
  if (blockDim.x == CW_WARP) return;
  double *totals = warp_totals + turn * CW_MOST_SUMS * kMostWarps;
#pragma unroll
  for (int k = 0; k < count; k++)
    if (threadIdx.x % CW_WARP == 0) totals[k * kMostWarps + threadIdx.x / CW_WARP] = sums[k][0];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < count; k++) {
    const auto *pairs =
        reinterpret_cast<const double2 *>(totals + k * kMostWarps) + threadIdx.x % 4;
    sums[k][0] = pairs[0].x + pairs[0].y;
    if (blockDim.x > 8 * CW_WARP) sums[k][0] += pairs[4].x + pairs[4].y;
  }
#pragma unroll
  for (int k = 0; k < count; k++) sums[k][0] = quad_total(sums[k][0]);
}

CW_TEAM cw_lanes *cw_look_up(const cw_cell *c, cw_lanes *array, uint32_t word, int half) {
  if (c->on_chip) return cw::look_up<cw_lanes>(cw::address_of(array), 1, word, half);
  return array + cw_half(word, half);
}

namespace {

template <cw_method kMethod, int kPieces, int kRows, int kThreads>
__global__ void __launch_bounds__(kThreads, 1)
    iterate_in_registers(const __grid_constant__ cw_krylov_job job) {
  cw_lanes vectors[CW_KEPT * kRows];
  cw_lanes matrix[CW_PIECE * kPieces];
  uint32_t columns[CW_PIECE * kPieces / 2];
  uint32_t pieces[kPieces];
  cw_cell cell = {vectors,
                  matrix,
                  columns,
                  pieces,
                  1,
                  {int(blockDim.x), kPieces, kRows},
                  kPieces % 3 ? (kPieces % 4 ? kPieces : 4) : 3,
                  kMethod};
  cw_cell *c = &cell;
  cw_lanes *shared = cw::dynamic_shared<cw_lanes>();
  cw_lanes *values = shared + cw_shared_lanes(c->shape);
  c->values = values;
  c->value_pitch = 1;
  c->on_chip = true;
  c->cell = blockIdx.x;
  const cw_view *given = &job.systems.arrays[CW_VALUES];
  const double *from = cw_at(given, c->cell, cw_rank());
  const int64_t step = cw_members() * given->strides.entry;
#pragma unroll 4
  for (int e = cw_rank(); e < given->length; e += cw_members(), from += step)
    cw::start_copy(values[e].at, from);
  clear_warp_totals();
  cw_lay_out_shared(&job.pieces, shared, c);
  cw_fetch_vectors(&job, c);
  CW_EACH_PIECE (q) {
    pieces[q] = job.pieces.pieces[CW_PLACE(q)];
    CW_EACH_IN_PIECE (e, q) columns[e / 2] = __ldg(&job.pieces.columns[CW_PLACE(e / 2)]);
  }
  cw::finish_copies();
  __syncthreads();
  cw_iterate_cell(&job, c);
}

template <cw_method kMethod>
__global__ void __launch_bounds__(CW_KRYLOV_THREADS, 1)
    iterate_in_memory(const __grid_constant__ cw_krylov_job job) {
  const cw_piece_shape shape = job.pieces.shape;
  auto *scratch = reinterpret_cast<cw_lanes *>(job.scratch + blockIdx.x * job.crowd.scratch_bytes);
  const cw_view *given = &job.systems.arrays[CW_VALUES];
  cw_cell c = {scratch + threadIdx.x,
               scratch + threadIdx.x + CW_KEPT * shape.rows * shape.threads,
               job.pieces.columns + threadIdx.x,
               job.pieces.pieces + threadIdx.x,
               shape.threads,
               shape,
               CW_LARGEST_GROUP,
               kMethod};
  cw_lay_out_shared(&job.pieces, scratch + cw_kept_lanes(shape), &c);
  clear_warp_totals();
  c.value_pitch = given->strides.entry;
  for (c.cell = blockIdx.x; c.cell < job.systems.cells; c.cell += gridDim.x) {
    c.values = reinterpret_cast<const cw_lanes *>(cw_at(given, c.cell, 0));
    cw_fetch_vectors(&job, &c);
    cw_iterate_cell(&job, &c);
  }
}

template <cw_method kMethod>
cw_status iterate(const cw_context *context, const cw_krylov_job *job) {
  const cw_piece_shape shape = job->pieces.shape;
  const int64_t cells = job->systems.cells;
  const size_t bytes =
      sizeof(double) * (cw_shared_lanes(shape) + job->systems.arrays[CW_VALUES].length);
  int kernel = 0;
#define CW_CLASS(kPieces, kRows, kThreads)                                              \
  if (job->kernel == ++kernel)                                                          \
    return cw::launch(context, iterate_in_registers<kMethod, kPieces, kRows, kThreads>, \
                      {cells, shape.threads, bytes}, *job);
  CW_KRYLOV_CLASSES(CW_CLASS)
  return cw::launch(context, iterate_in_memory<kMethod>,
                    {cw_min(job->crowd.teams, cells), shape.threads}, *job);
}

}  // namespace

cw_status cw_cuda_iterate(const cw_context *context, const cw_krylov_job *job) {
  return job->method == CW_METHOD_CG ? iterate<CW_METHOD_CG>(context, job)
                                     : iterate<CW_METHOD_BICGSTAB>(context, job);
}
