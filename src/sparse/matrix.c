/* Making, moving and reading back a general sparse matrix. */
#include "sparse/matrix.h"

#include <stdlib.h>

#include "core/context.h"
#include "core/error.h"

const char *cw_type_name(cw_type type) {
  static const char *const names[] = {"double", "float", "int64"};
  return (unsigned)type <= CW_INT64 ? names[type] : "unknown";
}

size_t cw_type_size(cw_type type) {
  return type == CW_FLOAT ? sizeof(float) : sizeof(double);
}

const void *cw_stage(cw_arena *arena, cw_space space, const void *array, int64_t count,
                     size_t size) {
  if (!array || (cw_locate(arena->context, array) == CW_DEVICE) == (space == CW_DEVICE))
    return array;
  return cw_arena_copy(arena, space, array, count, size);
}

cw_status cw_csr_stage(cw_arena *arena, cw_space space, const cw_csr *csr, cw_csr *staged) {
  cw_csr made = *csr;
  made.row_starts = cw_stage(arena, space, csr->row_starts, csr->rows + 1, sizeof(int32_t));
  made.column_indices = cw_stage(arena, space, csr->column_indices, csr->entries, sizeof(int32_t));
  made.values = cw_stage(arena, space, csr->values, csr->entries, cw_type_size(csr->type));
  *staged = made;
  return arena->status;
}

cw_status cw_sparse_adopt(cw_arena *arena, const cw_csr *csr, cw_sparse **matrix) {
  *matrix = malloc(sizeof **matrix);
  if (!*matrix) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a matrix");
  **matrix = (cw_sparse){arena->context, *csr, *arena};
  *arena = (cw_arena){.context = arena->context};
  return CW_OK;
}

static cw_status check_shape(int32_t rows, int32_t columns, int32_t entries, cw_type type) {
  CW_REQUIRE(rows >= 0 && columns >= 0 && entries >= 0,
             "a matrix cannot have %d rows, %d columns and %d entries", rows, columns, entries);
  CW_REQUIRE((unsigned)type <= CW_INT64, "unknown value type %d", type);
  if (rows > CW_MAX_SPARSE || columns > CW_MAX_SPARSE || entries > CW_MAX_SPARSE)
    return CW_FAIL(CW_ERROR_LIMIT, "a matrix may have at most %d rows, columns and entries",
                   CW_MAX_SPARSE);
  return CW_OK;
}

/* Makes a matrix of a list in host memory. */
static cw_status assemble(cw_arena *scratch, const cw_coo *coo, cw_sparse **matrix) {
  const cw_space space = cw_context_space(scratch->context);
  cw_arena kept = {.context = scratch->context};
  cw_csr csr;
  cw_status status = cw_csr_assemble(space == CW_HOST ? &kept : scratch, coo, &csr);
  if (status == CW_OK) status = cw_csr_stage(&kept, space, &csr, &csr);
  if (status == CW_OK) status = cw_sparse_adopt(&kept, &csr, matrix);
  cw_arena_free(&kept);
  return status;
}

cw_status cw_sparse_create_coo(const cw_context *context, const cw_coo *coo, cw_sparse **matrix) {
  CW_REQUIRE(context && coo && matrix, "cw_sparse_create_coo: an argument is NULL");
  *matrix = NULL;
  CW_TRY(check_shape(coo->rows, coo->columns, coo->entries, coo->type));
  CW_REQUIRE(coo->entries == 0 || (coo->row_indices && coo->column_indices),
             "cw_sparse_create_coo: row_indices or column_indices is NULL");
  cw_arena scratch = {.context = context};
  cw_coo host = *coo;
  host.row_indices = cw_stage(&scratch, CW_HOST, coo->row_indices, coo->entries, sizeof(int32_t));
  host.column_indices =
      cw_stage(&scratch, CW_HOST, coo->column_indices, coo->entries, sizeof(int32_t));
  host.values = cw_stage(&scratch, CW_HOST, coo->values, coo->entries, cw_type_size(coo->type));
  const cw_status status = scratch.status ? scratch.status : assemble(&scratch, &host, matrix);
  cw_arena_free(&scratch);
  return status;
}

static cw_status assemble_rows(const cw_context *context, const cw_csr *csr, bool transpose,
                               cw_sparse **matrix) {
  cw_arena scratch = {.context = context};
  cw_csr host;
  cw_coo coo;
  cw_status status = cw_csr_stage(&scratch, CW_HOST, csr, &host);
  if (status == CW_OK) status = cw_csr_list(&scratch, &host, &coo);
  if (status == CW_OK && transpose)
    coo = (cw_coo){coo.columns,     coo.rows,   coo.entries, coo.column_indices,
                   coo.row_indices, coo.values, coo.type};
  if (status == CW_OK) status = assemble(&scratch, &coo, matrix);
  cw_arena_free(&scratch);
  return status;
}

cw_status cw_sparse_create_csr(const cw_context *context, const cw_csr *csr, cw_sparse **matrix) {
  CW_REQUIRE(context && csr && matrix, "cw_sparse_create_csr: an argument is NULL");
  *matrix = NULL;
  CW_TRY(check_shape(csr->rows, csr->columns, csr->entries, csr->type));
  CW_REQUIRE(csr->row_starts && (csr->entries == 0 || csr->column_indices),
             "cw_sparse_create_csr: row_starts or column_indices is NULL");
  return assemble_rows(context, csr, false, matrix);
}

cw_status cw_sparse_transpose(const cw_sparse *matrix, cw_sparse **transposed) {
  CW_REQUIRE(matrix && transposed, "cw_sparse_transpose: an argument is NULL");
  *transposed = NULL;
  return assemble_rows(matrix->context, &matrix->csr, true, transposed);
}

void cw_sparse_destroy(cw_sparse *matrix) {
  if (matrix) cw_arena_free(&matrix->arena);
  free(matrix);
}

void cw_sparse_describe(const cw_sparse *matrix, cw_csr *csr) {
  *csr = matrix->csr;
}

const cw_context *cw_sparse_context(const cw_sparse *matrix) {
  return matrix->context;
}

static cw_status export_ones(const cw_context *context, const cw_csr *csr, void *values) {
  const size_t size = cw_type_size(csr->type);
  void *ones = NULL;
  CW_TRY(cw_allocate(context, CW_HOST, csr->entries * size, &ones));
  for (int32_t k = 0; k < csr->entries; k++) {
    if (csr->type == CW_DOUBLE) ((double *)ones)[k] = 1;
    if (csr->type == CW_FLOAT) ((float *)ones)[k] = 1;
    if (csr->type == CW_INT64) ((int64_t *)ones)[k] = 1;
  }
  const cw_status status = cw_copy(context, values, ones, csr->entries * size);
  cw_free(context, CW_HOST, ones);
  return status;
}

cw_status cw_sparse_export(const cw_sparse *matrix, int32_t *row_starts, int32_t *column_indices,
                           void *values) {
  CW_REQUIRE(matrix, "cw_sparse_export: matrix is NULL");
  const cw_context *context = matrix->context;
  const cw_csr *csr = &matrix->csr;
  if (row_starts)
    CW_TRY(cw_copy(context, row_starts, csr->row_starts, (csr->rows + 1) * sizeof(int32_t)));
  if (column_indices)
    CW_TRY(cw_copy(context, column_indices, csr->column_indices, csr->entries * sizeof(int32_t)));
  if (!values) return CW_OK;
  if (!csr->values) return export_ones(context, csr, values);
  return cw_copy(context, values, csr->values, csr->entries * cw_type_size(csr->type));
}
