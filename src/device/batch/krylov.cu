// BiCGStab and CG, one block to a cell. The cell lives in registers if it fits one of the compiled
// classes, and otherwise in device memory.
#include "device/batch/kernels.h"

#define CW_LANES 1
#include "device/batch/copies.cuh"
#include "device/batch/lanes.cuh"
// This needs the lanes.
#include "batch/krylov_cell.h"

namespace {

// Two products with a matrix of ones add up a warp faster than ten shuffles.
__device__ __forceinline__ double warp_total(double value) {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  const auto multiply = [](double a, double b) {
    double2 product;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
                 : "=d"(product.x), "=d"(product.y)
                 : "d"(a), "d"(b), "d"(0.0));
    return product;
  };
  const double2 quads = multiply(1, value);
  return multiply(quads.x + quads.y, 1).x;
#else
  for (int distance = CW_WARP / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(cw::kAllLanes, value, distance);
  return value;
#endif
}

}  // namespace

// Sums that follow each other with no barrier between them take different turns.
CW_TEAM void cw_add_up(cw_lanes *sums, int count, int turn) {
  __shared__ double of_warps[2][CW_MOST_SUMS][CW_KRYLOV_THREADS / CW_WARP];
#pragma unroll
  for (int k = 0; k < count; k++) sums[k][0] = warp_total(sums[k][0]);
  if (blockDim.x == CW_WARP) return;
  const unsigned lane = threadIdx.x % CW_WARP;
#pragma unroll
  for (int k = 0; k < count; k++)
    if (lane == 0) of_warps[turn][k][threadIdx.x / CW_WARP] = sums[k][0];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < count; k++)
    sums[k][0] = warp_total(lane < blockDim.x / CW_WARP ? of_warps[turn][k][lane] : 0);
}

namespace {

template <cw_method kMethod, int kPieces, int kRows, int kBlocks>
__global__ void __launch_bounds__(CW_KRYLOV_THREADS, kBlocks)
    iterate_in_registers(const __grid_constant__ cw_krylov_job job) {
  cw_lanes vectors[CW_KEPT * kRows];
  cw_lanes matrix[CW_PIECE * kPieces];
  uint16_t columns[CW_PIECE * kPieces];
  cw_piece pieces[kPieces];
  cw_cell cell = {vectors, matrix, columns, pieces, 1, {int(blockDim.x), kPieces, kRows}, kMethod};
  cw_cell *c = &cell;
  cw_lanes *shared = cw::dynamic_shared<cw_lanes>();
  cw_lanes *values = shared + cw_shared_lanes(c->shape);
  c->values = values;
  c->value_pitch = 1;
  c->cell = blockIdx.x;
  const cw_view *given = &job.systems.arrays[CW_VALUES];
  CW_SHARE (e, 0, given->length) cw::start_copy(values[e].at, cw_at(given, c->cell, e));
  cw_lay_out_shared(&job.pieces, shared, c);
  cw_fetch_vectors(&job, c);
  CW_EACH_PIECE (q) {
    pieces[q] = job.pieces.pieces[CW_PLACE(q)];
    CW_EACH_IN_PIECE (e, q) columns[e] = __ldg(&job.pieces.columns[CW_PLACE(e)]);
  }
  cw::finish_copies();
  __syncthreads();
  cw_iterate_cell(&job, c);
}

template <cw_method kMethod>
__global__ void __launch_bounds__(CW_KRYLOV_THREADS, 2)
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
               kMethod};
  cw_lay_out_shared(&job.pieces, scratch + cw_kept_lanes(shape), &c);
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
#define CW_CLASS(kPieces, kRows, kBlocks)                                              \
  if (job->crowd.teams == 0 && shape.pieces == (kPieces) && shape.rows == (kRows))     \
    return cw::launch(context, iterate_in_registers<kMethod, kPieces, kRows, kBlocks>, \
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
