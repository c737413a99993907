/* From a list of entries to sorted compressed rows, on the CPU. */
#include "core/error.h"
#include "core/order.h"
#include "cpu/sparse/group.h"
#include "cpu/sparse/threads.h"
#include "sparse/entries.h"
#include "sparse/matrix.h"

static cw_status list_rows(const cw_context *context, const cw_csr *csr, int32_t first,
                           int32_t count, int32_t *rows) {
  if (count == 0) return CW_OK;
  const int32_t end = first + count, first_row = cw_row_of(csr, first),
                last_row = cw_row_of(csr, end - 1);
#pragma omp parallel for num_threads(cw_threads_for(context, count))
  for (int32_t i = first_row; i <= last_row; i++) {
    const int64_t stop = cw_min(csr->row_starts[i + 1], end);
    for (int64_t k = cw_max(csr->row_starts[i], first); k < stop; k++) rows[k - first] = i;
  }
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

/* Sorts one row and counts its distinct columns. */
static int32_t sort_row(cw_entry_key *keys, int32_t count) {
  int32_t sorted = 1;
  while (sorted < count && keys[sorted - 1] < keys[sorted]) sorted++;
  if (sorted < count) cw_sort_keys(keys, count);
  int32_t distinct = count > 0;
  for (int32_t k = 1; k < count; k++)
    distinct += cw_key_column(keys[k]) != cw_key_column(keys[k - 1]);
  return distinct;
}

/* Writes a sorted row from `place` on, with its repeats added up. */
static void write_row(const cw_coo *coo, const cw_entry_key *keys, int32_t count, int32_t place,
                      int32_t *columns, void *values) {
  for (int32_t k = 0; k < count; place++) {
    columns[place] = cw_key_column(keys[k]);
    cw_scalar sum = cw_load(coo->type, coo->values, cw_key_place(keys[k]));
    for (k++; k < count && cw_key_column(keys[k]) == columns[place]; k++)
      sum = cw_plus(coo->type, sum, cw_load(coo->type, coo->values, cw_key_place(keys[k])));
    if (values) cw_store(coo->type, values, place, sum);
  }
}

static cw_status assemble(cw_arena *arena, const cw_coo *coo, bool columns_ascend, cw_csr *csr) {
  (void)columns_ascend;
  const int threads = cw_threads_for(arena->context, coo->entries);
  int32_t *starts = CW_NEW(arena, int32_t, coo->rows + 1);
  int32_t *bounds = CW_NEW(arena, int32_t, coo->rows + 3);
  cw_entry_key *keys = cw_arena_take(arena, CW_HOST, coo->entries, sizeof *keys);
  CW_TRY(arena->status);
  cw_group_by_row(coo, threads, bounds, keys);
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
