/* What a back end does to transpose a panel: some consecutive rows of an operand. */
#ifndef CELLWISE_SPARSE_PANEL_H
#define CELLWISE_SPARSE_PANEL_H

#include "sparse/dot.h"
#include "sparse/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Room for a transposed panel, which has a row for each place in the selection. `row_starts` has
 * three elements more than that. */
typedef struct {
  cw_selection selection;
  int32_t *row_starts, *column_indices;
  void *values; /* or NULL for a pattern */
} cw_panel;

/* All arrays lie in the back end's memory. */
typedef struct {
  int32_t least_entries; /* a smaller panel would not be worth its fixed costs */
  /* Sorts the indices of a selection, which lie below `limit`. */
  cw_status (*sort)(const cw_context *context, int32_t *indices, int32_t count, int32_t limit);
  cw_status (*reserve)(cw_arena *arena, int32_t entries, void **workspace);
  /* The list is sorted by row. Entries in columns that are not selected are left out. */
  cw_status (*transpose)(const cw_context *context, const cw_coo *list, const cw_panel *panel,
                         void *workspace);
} cw_panel_operations;

extern const cw_panel_operations cw_cpu_panel, cw_cuda_panel;

#ifdef __cplusplus
}
#endif

#endif
