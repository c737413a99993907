/* The rows of a batch's matrices, and the arithmetic on one row, valid as C and as CUDA. */
#ifndef CELLWISE_VECTOR_BLOCKS_H
#define CELLWISE_VECTOR_BLOCKS_H

#include "cellwise/vector.h"
#include "core/numeric.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The pattern by rows, in the back end's memory. */
typedef struct {
  int64_t cells;
  int32_t species;
  cw_strides strides;
  const int32_t *starts;
  const int32_t *columns;
  const int32_t *entries; /* where each lies among a cell's values */
} cw_block_rows;

/* y = (scale A + shift I) x */
typedef struct {
  double scale, shift;
  const double *values;
  cw_strides strides; /* of x and y */
  const double *x;
  double *y;
} cw_block_product;

typedef struct {
  cw_status (*shift)(const cw_context *context, cw_block_rows rows, double shift, double *values);
  cw_status (*multiply)(const cw_context *context, cw_block_rows rows, cw_block_product product);
} cw_blocks_backend;

extern const cw_blocks_backend cw_cpu_blocks;
extern const cw_blocks_backend cw_cuda_blocks;

#ifdef __cplusplus
}
#endif

CW_INLINE void cw_shift_row(const cw_block_rows *rows, int64_t cell, int32_t row, double shift,
                            double *values) {
  for (int32_t k = rows->starts[row]; k < rows->starts[row + 1]; k++)
    if (rows->columns[k] == row)
      values[cell * rows->strides.cell + rows->entries[k] * rows->strides.entry] += shift;
}

CW_INLINE void cw_multiply_row(const cw_block_rows *rows, int64_t cell, int32_t row,
                               const cw_block_product *product) {
  const double *values = product->values + cell * rows->strides.cell;
  const double *x = product->x + cell * product->strides.cell;
  double sum = 0;
  for (int32_t k = rows->starts[row]; k < rows->starts[row + 1]; k++)
    sum += values[rows->entries[k] * rows->strides.entry] *
           x[rows->columns[k] * product->strides.entry];
  const int64_t at = row * product->strides.entry;
  product->y[cell * product->strides.cell + at] = product->scale * sum + product->shift * x[at];
}

#endif
