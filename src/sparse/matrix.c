/* Making, moving and reading back a general sparse matrix. */
#include "sparse/matrix.h"

#include <stdlib.h>

#include "cellwise/masked.h"
#include "core/context.h"
#include "core/error.h"
#include "sparse/entries.h"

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

static const cw_matrix_operations *operations(const cw_context *context) {
  return CW_PICK(context->backend, &cw_cpu_matrix, &cw_cuda_matrix);
}

cw_status cw_list_rows(const cw_context *context, const cw_csr *csr, int32_t first, int32_t count,
                       int32_t *rows) {
  return operations(context)->list_rows(context, csr, first, count, rows);
}

static cw_status list_in(cw_arena *arena, cw_backend backend, const cw_csr *csr, cw_coo *coo) {
  const cw_space space = backend == CW_BACKEND_CUDA ? CW_DEVICE : CW_HOST;
  int32_t *rows = cw_arena_take(arena, space, csr->entries, sizeof *rows);
  CW_TRY(arena->status);
  *coo = (cw_coo){csr->rows,           csr->columns, csr->entries, rows,
                  csr->column_indices, csr->values,  csr->type};
  return CW_PICK(backend, &cw_cpu_matrix, &cw_cuda_matrix)
      ->list_rows(arena->context, csr, 0, csr->entries, rows);
}

cw_status cw_csr_list(cw_arena *arena, const cw_csr *csr, cw_coo *coo) {
  return list_in(arena, CW_BACKEND_CPU, csr, coo);
}

static cw_status list_entries(cw_arena *scratch, const cw_csr *csr, cw_coo *coo) {
  return list_in(scratch, scratch->context->backend, csr, coo);
}

static cw_status check_entries(const cw_context *context, const cw_coo *coo, bool *sorted) {
  cw_list_faults faults;
  CW_TRY(operations(context)->inspect(context, coo, &faults));
  *sorted = !faults.disordered;
  if (faults.first_outside == coo->entries) return CW_OK;
  int32_t row = 0, column = 0;
  CW_TRY(cw_copy(context, &row, coo->row_indices + faults.first_outside, sizeof row));
  CW_TRY(cw_copy(context, &column, coo->column_indices + faults.first_outside, sizeof column));
  return CW_FAIL(CW_ERROR_ARGUMENT, "entry %d lies at (%d, %d), outside a %d x %d matrix",
                 faults.first_outside, row, column, coo->rows, coo->columns);
}

static cw_status assemble(const cw_context *context, const cw_coo *coo, bool columns_ascend,
                          cw_sparse **matrix) {
  cw_arena kept = {.context = context};
  cw_csr csr;
  cw_status status = operations(context)->assemble(&kept, coo, columns_ascend, &csr);
  if (status == CW_OK) status = cw_sparse_adopt(&kept, &csr, matrix);
  cw_arena_free(&kept);
  return status;
}

static cw_status from_list(cw_arena *scratch, cw_coo coo, cw_sparse **matrix) {
  const cw_space space = cw_context_space(scratch->context);
  coo.row_indices = cw_stage(scratch, space, coo.row_indices, coo.entries, sizeof(int32_t));
  coo.column_indices = cw_stage(scratch, space, coo.column_indices, coo.entries, sizeof(int32_t));
  coo.values = cw_stage(scratch, space, coo.values, coo.entries, cw_type_size(coo.type));
  CW_TRY(scratch->status);
  bool sorted = false;
  CW_TRY(check_entries(scratch->context, &coo, &sorted));
  return assemble(scratch->context, &coo, sorted, matrix);
}

static cw_status check_row_starts(cw_arena *scratch, const cw_csr *csr) {
  const int32_t *starts =
      cw_stage(scratch, CW_HOST, csr->row_starts, csr->rows + 1, sizeof *starts);
  CW_TRY(scratch->status);
  CW_REQUIRE(starts[0] == 0 && starts[csr->rows] == csr->entries,
             "row_starts must run from 0 to the %d entries, not from %d to %d", csr->entries,
             starts[0], starts[csr->rows]);
  for (int32_t i = 0; i < csr->rows; i++)
    CW_REQUIRE(starts[i] <= starts[i + 1], "row_starts falls from %d to %d at row %d", starts[i],
               starts[i + 1], i);
  return CW_OK;
}

/* Copies the caller's rows into `arena`. The matrix takes that over if they need no sorting. */
static cw_status from_rows(cw_arena *arena, cw_csr csr, cw_arena *scratch, cw_sparse **matrix) {
  CW_TRY(check_row_starts(scratch, &csr));
  const cw_space space = cw_context_space(arena->context);
  csr.row_starts = cw_arena_copy(arena, space, csr.row_starts, csr.rows + 1, sizeof(int32_t));
  csr.column_indices =
      cw_arena_copy(arena, space, csr.column_indices, csr.entries, sizeof(int32_t));
  if (csr.values)
    csr.values = cw_arena_copy(arena, space, csr.values, csr.entries, cw_type_size(csr.type));
  CW_TRY(arena->status);
  cw_coo coo;
  bool sorted = false;
  CW_TRY(list_entries(scratch, &csr, &coo));
  CW_TRY(check_entries(arena->context, &coo, &sorted));
  return sorted ? cw_sparse_adopt(arena, &csr, matrix)
                : assemble(arena->context, &coo, false, matrix);
}

static cw_status transpose(cw_arena *scratch, const cw_csr *csr, cw_sparse **transposed) {
  cw_coo coo;
  CW_TRY(list_entries(scratch, csr, &coo));
  const cw_coo flipped = {coo.columns,     coo.rows,   coo.entries, coo.column_indices,
                          coo.row_indices, coo.values, coo.type};
  return assemble(scratch->context, &flipped, true, transposed);
}

static cw_status orient(cw_arena *scratch, const cw_csr *csr, bool valued, cw_sparse **edges) {
  const cw_context *context = scratch->context;
  cw_coo coo;
  CW_TRY(list_entries(scratch, csr, &coo));
  if (!valued) coo.values = NULL;
  int32_t *rows = cw_arena_take(scratch, cw_context_space(context), coo.entries, 2 * sizeof *rows);
  CW_TRY(scratch->status);
  int32_t *columns = rows + coo.entries;
  CW_TRY(operations(context)->orient(context, &coo, rows, columns));
  const cw_coo oriented = {coo.rows, coo.rows, coo.entries, rows, columns, NULL, CW_INT64};
  return assemble(context, &oriented, false, edges);
}

cw_status cw_sparse_create_coo(const cw_context *context, const cw_coo *coo, cw_sparse **matrix) {
  CW_REQUIRE(context && coo && matrix, "cw_sparse_create_coo: an argument is NULL");
  *matrix = NULL;
  CW_TRY(check_shape(coo->rows, coo->columns, coo->entries, coo->type));
  CW_REQUIRE(coo->entries == 0 || (coo->row_indices && coo->column_indices),
             "cw_sparse_create_coo: row_indices or column_indices is NULL");
  cw_arena scratch = {.context = context};
  const cw_status status = from_list(&scratch, *coo, matrix);
  cw_arena_free(&scratch);
  return status;
}

cw_status cw_sparse_create_csr(const cw_context *context, const cw_csr *csr, cw_sparse **matrix) {
  CW_REQUIRE(context && csr && matrix, "cw_sparse_create_csr: an argument is NULL");
  *matrix = NULL;
  CW_TRY(check_shape(csr->rows, csr->columns, csr->entries, csr->type));
  CW_REQUIRE(csr->row_starts && (csr->entries == 0 || csr->column_indices),
             "cw_sparse_create_csr: row_starts or column_indices is NULL");
  cw_arena copies = {.context = context}, scratch = {.context = context};
  const cw_status status = from_rows(&copies, *csr, &scratch, matrix);
  cw_arena_free(&scratch);
  cw_arena_free(&copies);
  return status;
}

cw_status cw_sparse_transpose(const cw_sparse *matrix, cw_sparse **transposed) {
  CW_REQUIRE(matrix && transposed, "cw_sparse_transpose: an argument is NULL");
  *transposed = NULL;
  cw_arena scratch = {.context = matrix->context};
  const cw_status status = transpose(&scratch, &matrix->csr, transposed);
  cw_arena_free(&scratch);
  return status;
}

cw_status cw_sparse_orient(const cw_sparse *matrix, bool valued, cw_sparse **edges) {
  CW_REQUIRE(matrix && edges, "cw_sparse_orient: an argument is NULL");
  *edges = NULL;
  CW_REQUIRE(matrix->csr.rows == matrix->csr.columns,
             "the matrix of a graph must be square, not %d x %d", matrix->csr.rows,
             matrix->csr.columns);
  cw_arena scratch = {.context = matrix->context};
  const cw_status status = orient(&scratch, &matrix->csr, valued, edges);
  cw_arena_free(&scratch);
  return status;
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
  for (int32_t k = 0; k < csr->entries; k++) cw_store(csr->type, ones, k, cw_whole(csr->type, 1));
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
