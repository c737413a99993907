/* From a list of entries to sorted compressed rows, on the CPU. */
#include <omp.h>
#include <stdlib.h>

#include "core/error.h"
#include "cpu/sparse/threads.h"
#include "sparse/entries.h"
#include "sparse/matrix.h"

static cw_status list_rows(const cw_context *context, const cw_csr *csr, int32_t *rows) {
#pragma omp parallel for num_threads(cw_threads_for(context, csr->entries))
  for (int32_t i = 0; i < csr->rows; i++)
    for (int32_t k = csr->row_starts[i]; k < csr->row_starts[i + 1]; k++) rows[k] = i;
  return CW_OK;
}

static cw_status inspect(const cw_context *context, const cw_coo *coo, cw_list_faults *faults) {
  int32_t outside = coo->entries, disordered = 0;
#pragma omp parallel for num_threads(cw_threads_for(context, coo->entries)) reduction(min        \
                                                                                      : outside) \
    reduction(|                                                                                  \
              : disordered)
  for (int32_t k = 0; k < coo->entries; k++) {
    if (k < outside && cw_lies_outside(coo, k)) outside = k;
    disordered |= cw_breaks_order(coo, k);
  }
  *faults = (cw_list_faults){outside, disordered};
  return CW_OK;
}

/* An entry's column above its place in the list, so that repeats sort into the caller's order. */
typedef uint64_t sort_key;

static int32_t column_of(sort_key key) {
  return (int32_t)(key >> 32);
}

static int compare_keys(const void *left, const void *right) {
  const sort_key a = *(const sort_key *)left, b = *(const sort_key *)right;
  return (a > b) - (a < b);
}

/* Sorts one row and counts its distinct columns. */
static int32_t sort_row(sort_key *keys, int32_t count) {
  int32_t sorted = 1;
  while (sorted < count && keys[sorted - 1] < keys[sorted]) sorted++;
  if (sorted < count) qsort(keys, count, sizeof *keys, compare_keys);
  int32_t distinct = count > 0;
  for (int32_t k = 1; k < count; k++) distinct += column_of(keys[k]) != column_of(keys[k - 1]);
  return distinct;
}

/* A counting sort by row, after which row i runs from bounds[i] to bounds[i + 1]. Each thread reads
 * the whole list and moves the entries of its own rows, which needs no counts per thread. */
static void group_by_row(const cw_coo *coo, int threads, int32_t *bounds, sort_key *keys) {
  for (int32_t k = 0; k < coo->entries; k++) bounds[coo->row_indices[k] + 2]++;
  for (int32_t i = 0; i < coo->rows; i++) bounds[i + 2] += bounds[i + 1];
  int32_t *next = bounds + 1;
#pragma omp parallel num_threads(threads)
  {
    const int32_t share = (int32_t)cw_divide_up(next[coo->rows], omp_get_num_threads());
    const int32_t first = cw_lower_bound(next, 0, coo->rows, share * omp_get_thread_num());
    const int32_t end = cw_lower_bound(next, 0, coo->rows, share * (omp_get_thread_num() + 1));
#pragma omp barrier
    for (int32_t k = 0; k < coo->entries; k++) {
      const int32_t row = coo->row_indices[k];
      if (row >= first && row < end) keys[next[row]++] = (sort_key)coo->column_indices[k] << 32 | k;
    }
  }
}

/* Writes a sorted row from `place` on, with its repeats added up. */
static void write_row(const cw_coo *coo, const sort_key *keys, int32_t count, int32_t place,
                      int32_t *columns, void *values) {
  for (int32_t k = 0; k < count; place++) {
    columns[place] = column_of(keys[k]);
    cw_scalar sum = cw_load(coo->type, coo->values, (uint32_t)keys[k]);
    for (k++; k < count && column_of(keys[k]) == columns[place]; k++)
      sum = cw_plus(coo->type, sum, cw_load(coo->type, coo->values, (uint32_t)keys[k]));
    if (values) cw_store(coo->type, values, place, sum);
  }
}

static cw_status assemble(cw_arena *arena, const cw_coo *coo, bool columns_ascend, cw_csr *csr) {
  (void)columns_ascend;
  const int threads = cw_threads_for(arena->context, coo->entries);
  int32_t *starts = CW_NEW(arena, int32_t, coo->rows + 1);
  int32_t *bounds = CW_NEW(arena, int32_t, coo->rows + 3);
  sort_key *keys = cw_arena_take(arena, CW_HOST, coo->entries, sizeof *keys);
  CW_TRY(arena->status);
  group_by_row(coo, threads, bounds, keys);
#pragma omp parallel for schedule(dynamic, 256) num_threads(threads)
  for (int32_t i = 0; i < coo->rows; i++)
    starts[i + 1] = sort_row(keys + bounds[i], bounds[i + 1] - bounds[i]);
  for (int32_t i = 0; i < coo->rows; i++) starts[i + 1] += starts[i];

  const int32_t kept = starts[coo->rows];
  int32_t *columns = cw_arena_take(arena, CW_HOST, kept, sizeof *columns);
  void *values = coo->values ? cw_arena_take(arena, CW_HOST, kept, cw_type_size(coo->type)) : NULL;
  CW_TRY(arena->status);
#pragma omp parallel for schedule(dynamic, 256) num_threads(threads)
  for (int32_t i = 0; i < coo->rows; i++)
    write_row(coo, keys + bounds[i], bounds[i + 1] - bounds[i], starts[i], columns, values);
  cw_arena_release(arena, keys);
  cw_arena_release(arena, bounds);
  *csr = (cw_csr){coo->rows, coo->columns, kept, starts, columns, values, coo->type};
  return CW_OK;
}

/* Turns degrees into ranks by a stable counting sort; `firsts` has a zero for each degree. */
static void rank_by_degree(const cw_coo *coo, int32_t *ranks, int32_t *firsts) {
  for (int32_t k = 0; k < coo->entries; k++) {
    if (coo->row_indices[k] == coo->column_indices[k]) continue;
    ranks[coo->row_indices[k]]++;
    ranks[coo->column_indices[k]]++;
  }
  for (int32_t i = 0; i < coo->rows; i++) firsts[ranks[i] + 1]++;
  for (int64_t degree = 1; degree < 2 * (int64_t)coo->rows; degree++)
    firsts[degree] += firsts[degree - 1];
  for (int32_t i = 0; i < coo->rows; i++) ranks[i] = firsts[ranks[i]]++;
}

static cw_status orient(const cw_context *context, const cw_coo *coo, int32_t *rows,
                        int32_t *columns) {
  cw_arena scratch = {0};
  int32_t *ranks = CW_NEW(&scratch, int32_t, coo->rows);
  int32_t *firsts = CW_NEW(&scratch, int32_t, 2 * (int64_t)coo->rows);
  const cw_status status = scratch.status;
  if (status == CW_OK) {
    rank_by_degree(coo, ranks, firsts);
#pragma omp parallel for num_threads(cw_threads_for(context, coo->entries))
    for (int32_t k = 0; k < coo->entries; k++) cw_orient_entry(coo, ranks, k, rows, columns);
  }
  cw_arena_free(&scratch);
  return status;
}

const cw_matrix_operations cw_cpu_matrix = {list_rows, inspect, assemble, orient};
