// Shifting and multiplying a batch's matrices on the GPU: each thread takes one row of one cell.
#include "vector/blocks.h"

#include "device/launch.cuh"

namespace cw {
namespace {

constexpr int kRowThreads = 256;

struct Row {
  int64_t cell;
  int32_t row;
  bool exists;
};

// Neighbouring threads take rows whose values are neighbours in memory.
__device__ Row own_row(const cw_block_rows &rows) {
  const int64_t i = int64_t(blockIdx.x) * kRowThreads + threadIdx.x;
  const bool exists = i < rows.cells * rows.species;
  if (rows.strides.cell == 1) return {i % rows.cells, int32_t(i / rows.cells), exists};
  return {i / rows.species, int32_t(i % rows.species), exists};
}

Shape thread_per_row(const cw_block_rows &rows) {
  return {cw_divide_up(rows.cells * rows.species, kRowThreads), kRowThreads};
}

__global__ void shift_rows(cw_block_rows rows, double shift, double *values) {
  const Row own = own_row(rows);
  if (own.exists) cw_shift_row(&rows, own.cell, own.row, shift, values);
}

__global__ void multiply_rows(cw_block_rows rows, cw_block_product product) {
  const Row own = own_row(rows);
  if (own.exists) cw_multiply_row(&rows, own.cell, own.row, &product);
}

cw_status shift_blocks(const cw_context *context, cw_block_rows rows, double shift,
                       double *values) {
  return launch(context, shift_rows, thread_per_row(rows), rows, shift, values);
}

cw_status multiply_blocks(const cw_context *context, cw_block_rows rows, cw_block_product product) {
  return launch(context, multiply_rows, thread_per_row(rows), rows, product);
}

}  // namespace
}  // namespace cw

const cw_blocks_backend cw_cuda_blocks = {cw::shift_blocks, cw::multiply_blocks};
