/* Minimum-norm solutions when B has dead columns.
 *
 * They have no part in the null space of B. If that space is small, a QR of a basis of it takes the
 * part away. Otherwise a QR of R' makes a complete orthogonal decomposition. */
#include <string.h>

#include "qr/qr.h"

enum { AT_ONCE = 32 };

/* Lists the dependent columns of B. One of zeros is left out: it needs no projection. */
static int32_t list_dependent(const cw_qr *qr, int32_t *columns) {
  const cw_qr_tree *tree = &qr->problem.tree;
  int32_t count = 0;
  for (int32_t j = qr->live_count; j < tree->columns; j++) {
    columns[count] = tree->order[qr->column_order[j]];
    count += qr->norms[columns[count]] > 0;
  }
  return count;
}

/* If B x is column d of B, then x - e_d is in the null space. */
static cw_status list_null_space(cw_qr *qr, cw_arena *arena, const double *values,
                                 const int32_t *dependent, int32_t count, cw_coo *basis) {
  const cw_qr_lines *lines = &qr->problem.tree.by_columns;
  const int64_t rows = qr->problem.tree.rows;
  const int64_t length = lines->count;
  int32_t *row_indices = cw_arena_take(arena, CW_HOST, length * count, sizeof(int32_t));
  int32_t *column_indices = cw_arena_take(arena, CW_HOST, length * count, sizeof(int32_t));
  double *entries = cw_arena_take(arena, CW_HOST, length * count, sizeof(double));
  double *b = CW_NEW(arena, double, rows *cw_min(count, AT_ONCE));
  double *x = CW_NEW(arena, double, length *cw_min(count, AT_ONCE));
  CW_TRY(arena->status);
  *basis = (cw_coo){lines->count, count, 0, row_indices, column_indices, entries, CW_DOUBLE};
  for (int32_t first = 0; first < count; first += AT_ONCE) {
    const int32_t *columns = dependent + first;
    const int32_t width = cw_min(AT_ONCE, count - first);
    memset(b, 0, rows * width * sizeof(double));
    for (int32_t v = 0; v < width; v++)
      for (int32_t k = lines->starts[columns[v]]; k < lines->starts[columns[v] + 1]; k++)
        b[(int64_t)lines->indices[k] * width + v] = values[lines->sources[k]];
    CW_TRY(cw_qr_solve_live(qr, false, width, b, x));
    for (int32_t v = 0; v < width; v++) x[(int64_t)columns[v] * width + v] = -1;
    for (int64_t k = 0; k < length * width; k++) {
      if (x[k] == 0) continue;
      row_indices[basis->entries] = (int32_t)(k / width);
      column_indices[basis->entries] = first + (int32_t)(k % width);
      entries[basis->entries++] = x[k];
    }
  }
  return CW_OK;
}

static cw_status list_row_space(const cw_qr *qr, cw_arena *arena, cw_coo *basis) {
  cw_coo r;
  CW_TRY(cw_qr_list_r(qr, arena, false, &r));
  *basis =
      (cw_coo){r.columns, r.rows, r.entries, r.column_indices, r.row_indices, r.values, r.type};
  return CW_OK;
}

/* Takes from x its part in the span of the columns that `basis` factors. */
static cw_status project_out(cw_qr *basis, int32_t count, double *x) {
  CW_TRY(cw_qr_multiply(basis, true, count, x, x));
  memset(x, 0, sizeof(double) * basis->live_count * count);
  return cw_qr_multiply(basis, false, count, x, x);
}

/* The dependent rows of B' hold once b is in its range, so the live ones settle x. */
static cw_status solve_by_null_space(cw_qr *qr, cw_arena *scratch, bool transpose, int32_t count,
                                     const double *b, double *x) {
  if (!transpose) {
    CW_TRY(cw_qr_solve_live(qr, false, count, b, x));
    return project_out(qr->second.qr, count, x);
  }
  double *in_range =
      cw_arena_copy(scratch, CW_HOST, b, qr->problem.tree.columns, count * sizeof(double));
  CW_TRY(scratch->status);
  CW_TRY(project_out(qr->second.qr, count, in_range));
  return cw_qr_solve_live(qr, true, count, in_range, x);
}

/* B is Q [R; 0], and the second QR solves with R' or R. */
static cw_status solve_by_row_space(cw_qr *qr, cw_arena *scratch, bool transpose, int32_t count,
                                    const double *b, double *x) {
  double *reflected = CW_NEW(scratch, double, (int64_t)qr->problem.tree.rows *count);
  CW_TRY(scratch->status);
  if (transpose) {
    CW_TRY(cw_qr_solve_live(qr->second.qr, false, count, b, reflected));
    return cw_qr_multiply(qr, false, count, reflected, x);
  }
  CW_TRY(cw_qr_multiply(qr, true, count, b, reflected));
  return cw_qr_solve_live(qr->second.qr, true, count, reflected, x);
}

cw_status cw_qr_prepare_shortest(cw_qr *qr, const double *values) {
  const cw_qr_tree *tree = &qr->problem.tree;
  if (qr->live_count == tree->columns) return CW_OK;
  cw_qr_second *second = &qr->second;
  cw_arena *arena = &second->arena;
  arena->context = qr->problem.context;
  int32_t *dependent = CW_NEW(arena, int32_t, tree->columns - qr->live_count);
  CW_TRY(arena->status);
  const int32_t count = list_dependent(qr, dependent);
  if (count == 0) return CW_OK;
  const bool small =
      (int64_t)count * tree->columns <= cw_min(tree->fronts[tree->front_count].r, CW_MAX_SPARSE);
  CW_TRY(small ? list_null_space(qr, arena, values, dependent, count, &second->entries)
               : list_row_space(qr, arena, &second->entries));
  CW_TRY(cw_qr_second_factor(qr));
  cw_arena_free(arena);
  second->solve = small ? solve_by_null_space : solve_by_row_space;
  return CW_OK;
}
