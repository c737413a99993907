/* One general sparse matrix, held in the memory of its context's back end. It never changes, so
 * any number of plans and threads may use it. */
#ifndef CELLWISE_SPARSE_H
#define CELLWISE_SPARSE_H

#include <stddef.h>
#include <stdint.h>

#include "cellwise/context.h"

CW_BEGIN_API

/* The most rows, columns or entries of one matrix. */
#define CW_MAX_SPARSE 2000000000

typedef struct cw_sparse cw_sparse;

typedef enum { CW_DOUBLE = 0, CW_FLOAT, CW_INT64 } cw_type;

/* Compressed rows: row i holds the entries from row_starts[i] up to row_starts[i + 1]. Indices
 * count from 0. A matrix without values is a pattern, and each of its entries is 1. */
typedef struct {
  int32_t rows;
  int32_t columns;
  int32_t entries;
  const int32_t *row_starts;
  const int32_t *column_indices;
  const void *values; /* of `type`, or NULL */
  cw_type type;
} cw_csr;

/* A list of entries, likewise. */
typedef struct {
  int32_t rows;
  int32_t columns;
  int32_t entries;
  const int32_t *row_indices;
  const int32_t *column_indices;
  const void *values;
  cw_type type;
} cw_coo;

/* These check and copy arrays in host or device memory. Entries may come in any order. The values
 * of a repeated entry are added, and stored zeros are kept. */
cw_status cw_sparse_create_csr(const cw_context *context, const cw_csr *csr, cw_sparse **matrix);
cw_status cw_sparse_create_coo(const cw_context *context, const cw_coo *coo, cw_sparse **matrix);
void cw_sparse_destroy(cw_sparse *matrix);

/* A new matrix, A'. */
cw_status cw_sparse_transpose(const cw_sparse *matrix, cw_sparse **transposed);

/* The matrix's own arrays, in cw_context_space. The columns of each row ascend. */
void cw_sparse_describe(const cw_sparse *matrix, cw_csr *csr);
const cw_context *cw_sparse_context(const cw_sparse *matrix);

/* Copies those arrays out to any space, skipping each that is NULL. A pattern gives ones. */
cw_status cw_sparse_export(const cw_sparse *matrix, int32_t *row_starts, int32_t *column_indices,
                           void *values);

/* "double", "float" or "int64". */
const char *cw_type_name(cw_type type);
size_t cw_type_size(cw_type type);

CW_END_API

#endif
