/* Shifting and multiplying a batch's matrices on the CPU: each thread takes whole cells. */
#include "vector/blocks.h"

#include "core/context.h"

static bool worth_threads(const cw_block_rows *rows) {
  return rows->cells * rows->starts[rows->species] >= 1 << 15;
}

static cw_status shift_blocks(const cw_context *context, cw_block_rows rows, double shift,
                              double *values) {
#pragma omp parallel for num_threads(context->threads) if (worth_threads(&rows))
  for (int64_t cell = 0; cell < rows.cells; cell++)
    for (int32_t row = 0; row < rows.species; row++) cw_shift_row(&rows, cell, row, shift, values);
  return CW_OK;
}

static cw_status multiply_blocks(const cw_context *context, cw_block_rows rows,
                                 cw_block_product product) {
#pragma omp parallel for num_threads(context->threads) if (worth_threads(&rows))
  for (int64_t cell = 0; cell < rows.cells; cell++)
    for (int32_t row = 0; row < rows.species; row++) cw_multiply_row(&rows, cell, row, &product);
  return CW_OK;
}

const cw_blocks_backend cw_cpu_blocks = {shift_blocks, multiply_blocks};
