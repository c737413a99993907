/* Shifting and multiplying a batch's matrices. */
#include "vector/blocks.h"

#include "core/context.h"
#include "core/error.h"
#include "plan/sort.h"
#include "vector/queue.h"

struct cw_blocks {
  cw_arena arena;
  const cw_blocks_backend *backend;
  cw_block_rows rows;
};

static cw_status sort_by_row(const cw_plan_info *pattern, cw_arena *arena, cw_block_rows *rows) {
  cw_arena scratch = {0};
  int32_t *starts = CW_NEW(&scratch, int32_t, pattern->species + 1);
  int32_t *columns = CW_NEW(&scratch, int32_t, pattern->entries);
  int32_t *entries = CW_NEW(&scratch, int32_t, pattern->entries);
  cw_status status = scratch.status;
  if (status == CW_OK) {
    cw_sort_by_key(pattern->entries, NULL, pattern->rows, pattern->species, starts, entries);
    for (int32_t k = 0; k < pattern->entries; k++) columns[k] = pattern->columns[entries[k]];
    const cw_space space = cw_context_space(arena->context);
    rows->starts = cw_arena_copy(arena, space, starts, pattern->species + 1, sizeof *starts);
    rows->columns = cw_arena_copy(arena, space, columns, pattern->entries, sizeof *columns);
    rows->entries = cw_arena_copy(arena, space, entries, pattern->entries, sizeof *entries);
    status = arena->status;
  }
  cw_arena_free(&scratch);
  return status;
}

cw_status cw_blocks_create(const cw_context *context, const cw_plan *plan, int64_t cells,
                           cw_layout layout, cw_blocks **blocks) {
  CW_REQUIRE(blocks, "cw_blocks_create: blocks is NULL");
  *blocks = NULL;
  CW_REQUIRE(context && plan, "a block matrix needs a context and a plan, not NULL");
  cw_plan_info pattern;
  cw_plan_describe(plan, &pattern);
  CW_TRY(cw_check_batch(cells, pattern.entries, layout));
  cw_arena arena = {.context = context};
  cw_blocks *made = CW_NEW(&arena, cw_blocks, 1);
  CW_TRY(arena.status);
  *made = (cw_blocks){.arena = arena,
                      .backend = CW_PICK(context->backend, &cw_cpu_blocks, &cw_cuda_blocks),
                      .rows = {.cells = cells,
                               .species = pattern.species,
                               .strides = cw_layout_strides(layout, cells, pattern.entries)}};
  const cw_status status = sort_by_row(&pattern, &made->arena, &made->rows);
  if (status == CW_OK)
    *blocks = made;
  else
    cw_blocks_destroy(made);
  return status;
}

void cw_blocks_destroy(cw_blocks *blocks) {
  if (!blocks) return;
  cw_arena arena = blocks->arena; /* which holds `blocks` itself */
  cw_arena_free(&arena);
}

cw_status cw_blocks_shift(const cw_blocks *blocks, double shift, double *values) {
  CW_REQUIRE(blocks && values, "cw_blocks_shift: an argument is NULL");
  return blocks->backend->shift(blocks->arena.context, blocks->rows, shift, values);
}

cw_status cw_blocks_multiply(const cw_blocks *blocks, double scale, const double *values,
                             double shift, cw_layout layout, const double *x, double *y) {
  CW_REQUIRE(blocks && values && x && y, "cw_blocks_multiply: an argument is NULL");
  CW_REQUIRE(x != y, "a matrix-vector product cannot overwrite its vector");
  const cw_block_rows rows = blocks->rows;
  CW_TRY(cw_check_batch(rows.cells, rows.species, layout));
  const cw_block_product product = {.scale = scale,
                                    .shift = shift,
                                    .values = values,
                                    .strides = cw_layout_strides(layout, rows.cells, rows.species),
                                    .x = x,
                                    .y = y};
  return blocks->backend->multiply(blocks->arena.context, rows, product);
}
