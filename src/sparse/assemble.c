/* From a list of entries to sorted compressed rows, on the host. */
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/error.h"
#include "sparse/matrix.h"

/* An entry's column above its place in the list, so that repeats sort into the caller's order. */
typedef uint64_t sort_key;

static int32_t column_of(sort_key key) {
  return (int32_t)(key >> 32);
}

static int compare_keys(const void *left, const void *right) {
  const sort_key a = *(const sort_key *)left, b = *(const sort_key *)right;
  return (a > b) - (a < b);
}

static void sort_row(sort_key *keys, int32_t count) {
  int32_t sorted = 1;
  while (sorted < count && keys[sorted - 1] < keys[sorted]) sorted++;
  if (sorted < count) qsort(keys, count, sizeof *keys, compare_keys);
}

/* values[to] = from[at], or += if `add`. */
static void put_value(cw_type type, void *values, int32_t to, const void *from, uint32_t at,
                      bool add) {
  const size_t size = cw_type_size(type);
  if (!add)
    memcpy((char *)values + to * size, (const char *)from + at * size, size);
  else if (type == CW_DOUBLE)
    ((double *)values)[to] += ((const double *)from)[at];
  else if (type == CW_FLOAT)
    ((float *)values)[to] += ((const float *)from)[at];
  else
    ((uint64_t *)values)[to] += ((const uint64_t *)from)[at];
}

/* A counting sort by row, which leaves the end of row i in ends[i]. */
static cw_status group_by_row(const cw_coo *coo, int32_t *ends, sort_key *keys) {
  for (int32_t k = 0; k < coo->entries; k++) {
    const int32_t row = coo->row_indices[k], column = coo->column_indices[k];
    CW_REQUIRE(row >= 0 && row < coo->rows && column >= 0 && column < coo->columns,
               "entry %d lies at (%d, %d), outside a %d x %d matrix", k, row, column, coo->rows,
               coo->columns);
    ends[row + 1]++;
  }
  for (int32_t i = 0; i < coo->rows; i++) ends[i + 1] += ends[i];
  for (int32_t k = 0; k < coo->entries; k++)
    keys[ends[coo->row_indices[k]]++] = (sort_key)coo->column_indices[k] << 32 | k;
  return CW_OK;
}

cw_status cw_csr_assemble(cw_arena *arena, const cw_coo *coo, cw_csr *csr) {
  int32_t *starts = CW_NEW(arena, int32_t, coo->rows + 1);
  int32_t *columns = cw_arena_take(arena, CW_HOST, coo->entries, sizeof *columns);
  void *values =
      coo->values ? cw_arena_take(arena, CW_HOST, coo->entries, cw_type_size(coo->type)) : NULL;
  sort_key *keys = cw_arena_take(arena, CW_HOST, coo->entries, sizeof *keys);
  CW_TRY(arena->status);
  CW_TRY(group_by_row(coo, starts, keys));

#pragma omp parallel for schedule(dynamic, 256) \
    num_threads(arena->context->threads) if (coo->entries > 100000)
  for (int32_t i = 0; i < coo->rows; i++) {
    const int32_t first = i ? starts[i - 1] : 0;
    sort_row(keys + first, starts[i] - first);
  }

  int32_t kept = 0;
  for (int32_t i = 0, k = 0; i < coo->rows; i++) {
    const int32_t end = starts[i];
    for (starts[i] = kept; k < end; k++) {
      const bool repeat = kept > starts[i] && columns[kept - 1] == column_of(keys[k]);
      if (!repeat) columns[kept++] = column_of(keys[k]);
      if (values) put_value(coo->type, values, kept - 1, coo->values, (uint32_t)keys[k], repeat);
    }
  }
  starts[coo->rows] = kept;
  cw_arena_release(arena, keys);
  *csr = (cw_csr){coo->rows, coo->columns, kept, starts, columns, values, coo->type};
  return CW_OK;
}

cw_status cw_csr_list(cw_arena *arena, const cw_csr *csr, cw_coo *coo) {
  const int32_t *starts = csr->row_starts;
  CW_REQUIRE(starts[0] == 0 && starts[csr->rows] == csr->entries,
             "row_starts must run from 0 to the %d entries, not from %d to %d", csr->entries,
             starts[0], starts[csr->rows]);
  for (int32_t i = 0; i < csr->rows; i++)
    CW_REQUIRE(starts[i] <= starts[i + 1], "row_starts falls from %d to %d at row %d", starts[i],
               starts[i + 1], i);
  int32_t *rows = cw_arena_take(arena, CW_HOST, csr->entries, sizeof *rows);
  CW_TRY(arena->status);
  for (int32_t i = 0; i < csr->rows; i++)
    for (int32_t k = starts[i]; k < starts[i + 1]; k++) rows[k] = i;
  *coo = (cw_coo){csr->rows,           csr->columns, csr->entries, rows,
                  csr->column_indices, csr->values,  csr->type};
  return CW_OK;
}
