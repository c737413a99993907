// Transposing a panel on the GPU: a stable sort by column.
#include "sparse/panel.h"

#include "device/sparse/primitives.cuh"

namespace cw::sparse {
namespace {

cw_status sort(const cw_context *context, int32_t *indices, int32_t count, int32_t limit) {
  Scratch scratch(context);
  Sorter sorter;
  CW_TRY(sorter.reserve(&scratch, count));
  CW_TRY(cw_copy(context, sorter.keys, indices, count * sizeof *indices));
  CW_TRY(count_off(context, sorter.items, count));
  CW_TRY(sorter.sort(count, limit));
  CW_TRY(cw_copy(context, indices, sorter.keys, count * sizeof *indices));
  return cw_context_synchronize(context);
}

cw_status reserve(cw_arena *arena, int32_t entries, void **workspace) {
  Sorter *sorter = CW_NEW(arena, Sorter, 1);
  CW_TRY(arena->status);
  *workspace = sorter;
  return sorter->reserve(arena, entries);
}

__global__ void place_columns(cw_coo list, cw_selection selection, Sorter sorter) {
  const int64_t k = thread_index();
  if (k >= list.entries) return;
  sorter.keys[k] = cw_place_in(selection, list.column_indices[k]);
  sorter.items[k] = int32_t(k);
}

__global__ void write_panel(cw_coo list, Sorter sorter, cw_panel panel) {
  const int64_t k = thread_index();
  const int32_t rows = panel.selection.count;
  if (k <= rows) panel.row_starts[k] = cw_lower_bound(sorter.keys, 0, list.entries, int32_t(k));
  if (k >= list.entries || sorter.keys[k] == rows) return;
  const int32_t former = sorter.items[k];
  panel.column_indices[k] = list.row_indices[former];
  if (panel.values) cw_store(list.type, panel.values, k, cw_load(list.type, list.values, former));
}

cw_status transpose(const cw_context *context, const cw_coo *list, const cw_panel *panel,
                    void *workspace) {
  Sorter &sorter = *static_cast<Sorter *>(workspace);
  const int32_t rows = panel->selection.count;
  CW_TRY(launch(context, place_columns, each(list->entries), *list, panel->selection, sorter));
  CW_TRY(sorter.sort(list->entries, rows));
  return launch(context, write_panel, each(cw_max(list->entries, rows + 1)), *list, sorter, *panel);
}

}  // namespace
}  // namespace cw::sparse

const cw_panel_operations cw_cuda_panel = {1 << 21, cw::sparse::sort, cw::sparse::reserve,
                                           cw::sparse::transpose};
