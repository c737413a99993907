/* Transposing a panel on the CPU. */
#include "sparse/panel.h"

#include <string.h>

#include "cpu/sparse/group.h"
#include "cpu/sparse/threads.h"

static cw_status sort(const cw_context *context, int32_t *indices, int32_t count, int32_t limit) {
  (void)context, (void)limit;
  cw_sort_indices(indices, count);
  return CW_OK;
}

static cw_status reserve(cw_arena *arena, int32_t entries, void **workspace) {
  *workspace = cw_arena_take(arena, CW_HOST, entries, sizeof(cw_entry_key));
  return arena->status;
}

static cw_status transpose(const cw_context *context, const cw_coo *list, const cw_panel *panel,
                           void *workspace) {
  const int threads = cw_threads_for(context, list->entries);
  const cw_selection selection = panel->selection;
  cw_coo flipped = {selection.count,   list->rows, list->entries, list->column_indices,
                    list->row_indices, NULL,       list->type};
  if (selection.listed) {
    int32_t *places = panel->column_indices; /* which is free until the last loop */
#pragma omp parallel for num_threads(threads)
    for (int32_t k = 0; k < list->entries; k++)
      places[k] = cw_place_in(selection, list->column_indices[k]);
    flipped.row_indices = places;
  }
  cw_entry_key *keys = workspace;
  memset(panel->row_starts, 0, (selection.count + 3) * sizeof(int32_t));
  cw_group_by_row(&flipped, threads, panel->row_starts, keys);
#pragma omp parallel for num_threads(threads)
  for (int32_t k = 0; k < panel->row_starts[selection.count]; k++) {
    panel->column_indices[k] = cw_key_column(keys[k]);
    if (panel->values)
      cw_store(list->type, panel->values, k,
               cw_load(list->type, list->values, cw_key_place(keys[k])));
  }
  return CW_OK;
}

const cw_panel_operations cw_cpu_panel = {1 << 19, sort, reserve, transpose};
