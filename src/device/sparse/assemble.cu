// From a list of entries to sorted compressed rows, on the GPU: stable sorts by column and by row.
#include "device/sparse/primitives.cuh"
#include "sparse/entries.h"
#include "sparse/matrix.h"

namespace cw::sparse {
namespace {

__global__ void write_rows(cw_csr csr, int32_t first, int32_t count, int32_t *rows) {
  const int64_t k = thread_index();
  if (k < count) rows[k] = cw_row_of(&csr, first + int32_t(k));
}

cw_status list_rows(const cw_context *context, const cw_csr *csr, int32_t first, int32_t count,
                    int32_t *rows) {
  return launch(context, write_rows, each(count), *csr, first, count, rows);
}

__global__ void find_faults(cw_coo coo, cw_list_faults *faults) {
  const int64_t k = thread_index();
  if (k >= coo.entries) return;
  if (cw_lies_outside(&coo, int32_t(k))) atomicMin(&faults->first_outside, int32_t(k));
  if (cw_breaks_order(&coo, int32_t(k)) && !faults->disordered) faults->disordered = 1;
}

cw_status inspect(const cw_context *context, const cw_coo *coo, cw_list_faults *faults) {
  Scratch scratch(context);
  *faults = {coo->entries, 0};
  void *found = cw_arena_copy(&scratch, CW_DEVICE, faults, 1, sizeof *faults);
  CW_TRY(scratch.status);
  CW_TRY(
      launch(context, find_faults, each(coo->entries), *coo, static_cast<cw_list_faults *>(found)));
  return cw_copy(context, faults, found, sizeof *faults);
}

__global__ void gather(const int32_t *from, const int32_t *places, int32_t count, int32_t *to) {
  const int64_t k = thread_index();
  if (k < count) to[k] = from[places[k]];
}

// Leaves the rows in the sorter's keys, the columns in its spare keys, and the entries' former
// places in its items.
cw_status sort_entries(const cw_context *context, const cw_coo &coo, bool columns_ascend,
                       Sorter &sorter) {
  const auto fetch = [&](const int32_t *indices, int32_t *to) {
    return launch(context, gather, each(coo.entries), indices, sorter.items, coo.entries, to);
  };
  CW_TRY(count_off(context, sorter.items, coo.entries));
  if (!columns_ascend) {
    CW_TRY(fetch(coo.column_indices, sorter.keys));
    CW_TRY(sorter.sort(coo.entries, coo.columns));
  }
  CW_TRY(fetch(coo.row_indices, sorter.keys));
  CW_TRY(sorter.sort(coo.entries, coo.rows));
  return fetch(coo.column_indices, sorter.spare_keys);
}

__device__ bool repeats(const cw_coo &sorted, int64_t k) {
  return k < sorted.entries && cw_breaks_order(&sorted, int32_t(k));
}

__global__ void mark_kept(cw_coo sorted, int32_t *kept) {
  const int64_t k = thread_index();
  if (k < sorted.entries) kept[k] = sorted.row_indices[k] < sorted.rows && !repeats(sorted, k);
}

// The values of `sorted` are still in their former places.
__global__ void write_entries(cw_coo sorted, const int32_t *former, const int32_t *places,
                              int32_t *columns, void *values) {
  int64_t k = thread_index();
  if (k >= sorted.entries || places[k] == places[k + 1]) return;
  const int32_t place = places[k];
  columns[place] = sorted.column_indices[k];
  if (!values) return;
  cw_scalar sum = cw_load(sorted.type, sorted.values, former[k]);
  while (repeats(sorted, ++k))
    sum = cw_plus(sorted.type, sum, cw_load(sorted.type, sorted.values, former[k]));
  cw_store(sorted.type, values, place, sum);
}

__global__ void write_starts(cw_coo sorted, const int32_t *places, int32_t *starts) {
  const int64_t row = thread_index();
  if (row <= sorted.rows)
    starts[row] = places[cw_lower_bound(sorted.row_indices, 0, sorted.entries, int32_t(row))];
}

cw_status assemble(cw_arena *arena, const cw_coo *coo, bool columns_ascend, cw_csr *csr) {
  const cw_context *context = arena->context;
  Scratch scratch(context);
  Sorter sorter;
  CW_TRY(sorter.reserve(&scratch, coo->entries));
  CW_TRY(sort_entries(context, *coo, columns_ascend, sorter));
  cw_coo sorted = *coo;
  sorted.row_indices = sorter.keys;
  sorted.column_indices = sorter.spare_keys;

  int32_t *places = sorter.spare_items;
  int32_t kept = 0;
  CW_TRY(launch(context, mark_kept, each(coo->entries), sorted, places));
  CW_TRY(count_up(context, places, coo->entries, &kept));
  auto *starts = take<int32_t>(arena, coo->rows + 1);
  auto *columns = take<int32_t>(arena, kept);
  void *values =
      coo->values ? cw_arena_take(arena, CW_DEVICE, kept, cw_type_size(coo->type)) : nullptr;
  CW_TRY(arena->status);
  CW_TRY(launch(context, write_entries, each(coo->entries), sorted, sorter.items, places, columns,
                values));
  CW_TRY(launch(context, write_starts, each(coo->rows + 1), sorted, places, starts));
  *csr = {coo->rows, coo->columns, kept, starts, columns, values, coo->type};
  return cw_context_synchronize(context);
}

__global__ void count_degrees(cw_coo coo, int32_t *degrees) {
  const int64_t k = thread_index();
  if (k >= coo.entries || coo.row_indices[k] == coo.column_indices[k]) return;
  atomicAdd(&degrees[coo.row_indices[k]], 1);
  atomicAdd(&degrees[coo.column_indices[k]], 1);
}

__global__ void invert(const int32_t *order, int32_t count, int32_t *ranks) {
  const int64_t k = thread_index();
  if (k < count) ranks[order[k]] = int32_t(k);
}

__global__ void orient_entries(cw_coo coo, const int32_t *ranks, int32_t *rows, int32_t *columns) {
  const int64_t k = thread_index();
  if (k < coo.entries) cw_orient_entry(&coo, ranks, int32_t(k), rows, columns);
}

cw_status orient(const cw_context *context, const cw_coo *coo, int32_t *rows, int32_t *columns) {
  Scratch scratch(context);
  Sorter sorter;
  CW_TRY(sorter.reserve(&scratch, coo->rows));
  CW_TRY(cw_zero(context, sorter.keys, coo->rows * sizeof *sorter.keys));
  CW_TRY(launch(context, count_degrees, each(coo->entries), *coo, sorter.keys));
  CW_TRY(count_off(context, sorter.items, coo->rows));
  CW_TRY(sorter.sort(coo->rows, coo->entries));
  int32_t *ranks = sorter.spare_items;
  CW_TRY(launch(context, invert, each(coo->rows), sorter.items, coo->rows, ranks));
  CW_TRY(launch(context, orient_entries, each(coo->entries), *coo, ranks, rows, columns));
  return cw_context_synchronize(context);
}

}  // namespace
}  // namespace cw::sparse

const cw_matrix_operations cw_cuda_matrix = {cw::sparse::list_rows, cw::sparse::inspect,
                                             cw::sparse::assemble, cw::sparse::orient};
