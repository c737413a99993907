/* A masked product in memory that depends on the mask alone.
 *
 * Dot products run along stored rows, so an operand whose vectors are its columns must be
 * transposed. That is done a panel at a time: A' B is the sum of A(K, :)' B(K, :) over ranges K of
 * their rows. Each panel costs a pass over the mask, so its size follows the mask's. */
#include "sparse/panel.h"

#include "core/context.h"
#include "core/error.h"
#include "sparse/masked.h"

enum { MASK_ENTRIES_PER_PANEL_ENTRY = 2 };

typedef struct {
  const cw_operand *whole;
  cw_panel panel;
  int32_t first, end; /* the entries of the current panel */
} operand;

typedef struct {
  cw_arena arena;
  const cw_masked_operations *dots;
  const cw_panel_operations *panels;
  const cw_product *product;
  int32_t panel_entries;
  operand a, b;
  bool twins;    /* B's panels are A's */
  int32_t *rows; /* of a panel's entries */
  void *dot_workspace, *panel_workspace;
} job;

static void *take(job *j, int64_t count, size_t size) {
  return cw_arena_take(&j->arena, cw_context_space(j->arena.context), count, size);
}

/* Whether to keep only the columns that the mask uses. That costs a search for each entry, so it is
 * done if a start for every column would take too much memory, or if nearly all would go unused. */
static bool needs_selection(const job *j, const operand *o) {
  const int64_t used = j->product->mask.entries;
  return o->whole->csr.columns > cw_min(2 * cw_max(used, j->panel_entries), 32 * used);
}

static cw_status select_columns(job *j, operand *o) {
  const cw_context *context = j->arena.context;
  const cw_csr *mask = &j->product->mask;
  o->panel.selection.count = o->whole->csr.columns;
  if (!needs_selection(j, o)) return CW_OK;
  int32_t *listed = take(j, mask->entries, sizeof *listed);
  CW_TRY(j->arena.status);
  o->panel.selection = (cw_selection){listed, mask->entries};
  if (o == &j->a) return cw_list_rows(context, mask, 0, mask->entries, listed);
  CW_TRY(cw_copy(context, listed, mask->column_indices, mask->entries * sizeof *listed));
  return j->panels->sort(context, listed, mask->entries, mask->columns);
}

/* The most entries that a panel of this operand will have. */
static int32_t capacity(const job *j, const operand *o) {
  return o->whole->by_columns ? (int32_t)cw_min(j->panel_entries, o->whole->csr.entries) : 0;
}

static cw_status reserve_panel(job *j, operand *o) {
  if (!o->whole->by_columns) return CW_OK;
  const cw_csr *csr = &o->whole->csr;
  CW_TRY(select_columns(j, o));
  o->panel.row_starts = take(j, o->panel.selection.count + 3, sizeof(int32_t));
  o->panel.column_indices = take(j, capacity(j, o), sizeof(int32_t));
  if (csr->values) o->panel.values = take(j, capacity(j, o), cw_type_size(csr->type));
  return j->arena.status;
}

static cw_status reserve_panels(job *j) {
  const cw_product *p = j->product;
  j->twins = p->a.by_columns && p->b.by_columns && p->a.csr.row_starts == p->b.csr.row_starts &&
             !needs_selection(j, &j->a);
  CW_TRY(reserve_panel(j, &j->a));
  if (!j->twins) CW_TRY(reserve_panel(j, &j->b));
  const int32_t entries = (int32_t)cw_max(capacity(j, &j->a), capacity(j, &j->b));
  j->rows = take(j, entries, sizeof *j->rows);
  return j->panels->reserve(&j->arena, entries, &j->panel_workspace);
}

/* Lowers `end` to the first row that would not fit into the operand's next panel. */
static cw_status limit_rows(job *j, const operand *o, int32_t *end) {
  const cw_csr *csr = &o->whole->csr;
  if (!o->whole->by_columns || csr->entries - o->end <= j->panel_entries) return CW_OK;
  int32_t row = 0;
  CW_TRY(cw_list_rows(j->arena.context, csr, o->end + j->panel_entries, 1, j->rows));
  CW_TRY(cw_copy(j->arena.context, &row, j->rows, sizeof row));
  *end = (int32_t)cw_min(*end, row);
  return CW_OK;
}

/* Moves on to the panel that ends before row `end`. */
static cw_status advance(const job *j, operand *o, int32_t end) {
  if (!o->whole->by_columns) return CW_OK;
  o->first = o->end;
  return cw_copy(j->arena.context, &o->end, o->whole->csr.row_starts + end, sizeof o->end);
}

/* The operand's part in the current panel, held by rows. */
static cw_status turn(const job *j, const operand *o, cw_operand *part) {
  if (!o->whole->by_columns) return CW_OK;
  const cw_csr *csr = &o->whole->csr;
  const cw_panel *panel = &o->panel;
  const int32_t count = o->end - o->first;
  const char *values = csr->values;
  if (values) values += o->first * cw_type_size(csr->type);
  const cw_coo list = {csr->rows, csr->columns, count, j->rows, csr->column_indices + o->first,
                       values,    csr->type};
  *part = (cw_operand){.csr = {panel->selection.count, csr->rows, count, panel->row_starts,
                               panel->column_indices, panel->values, csr->type},
                       .selection = panel->selection};
  CW_TRY(cw_list_rows(j->arena.context, csr, o->first, count, j->rows));
  return j->panels->transpose(j->arena.context, &list, panel, j->panel_workspace);
}

static cw_status add_panel(const job *j, cw_sums sums) {
  cw_product part = *j->product;
  CW_TRY(turn(j, &j->a, &part.a));
  if (j->twins)
    part.b = part.a;
  else
    CW_TRY(turn(j, &j->b, &part.b));
  return j->dots->add_dots(j->arena.context, &part, sums, j->dot_workspace);
}

static cw_status add_panels(job *j, cw_sums sums) {
  const cw_context *context = j->arena.context;
  const cw_product *p = j->product;
  CW_TRY(j->dots->reserve(&j->arena, p->mask.entries, &j->dot_workspace));
  if (!p->a.by_columns && !p->b.by_columns) return add_panel(j, sums);
  CW_TRY(reserve_panels(j));
  const int32_t inner = p->a.by_columns ? p->a.csr.rows : p->a.csr.columns;
  for (int32_t row = 0, end = inner; row < inner; row = end, end = inner) {
    CW_TRY(limit_rows(j, &j->a, &end));
    CW_TRY(limit_rows(j, &j->b, &end));
    const bool too_long = end == row; /* but one row alone needs no transposing */
    end += too_long;
    CW_TRY(advance(j, &j->a, end));
    CW_TRY(advance(j, &j->b, end));
    CW_TRY(too_long ? j->dots->add_outer(context, p, row, sums) : add_panel(j, sums));
  }
  return CW_OK;
}

cw_status cw_add_panels(const cw_context *context, const cw_product *product, int32_t panel_entries,
                        cw_sums sums) {
  if (product->mask.entries == 0) return CW_OK;
  job j = {.arena = {.context = context},
           .dots = CW_PICK(context->backend, &cw_cpu_masked, &cw_cuda_masked),
           .panels = CW_PICK(context->backend, &cw_cpu_panel, &cw_cuda_panel),
           .product = product,
           .panel_entries = panel_entries,
           .a = {&product->a},
           .b = {&product->b}};
  if (panel_entries == 0)
    j.panel_entries = (int32_t)cw_max(
        j.panels->least_entries, cw_divide_up(product->mask.entries, MASK_ENTRIES_PER_PANEL_ENTRY));
  cw_status status = add_panels(&j, sums);
  if (status == CW_OK) status = cw_context_synchronize(context);
  cw_arena_free(&j.arena);
  return status;
}
