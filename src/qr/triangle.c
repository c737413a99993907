/* Handing out R and the column permutation. */
#include <inttypes.h>

#include "qr/qr.h"

typedef struct {
  int32_t *rows;
  int32_t *columns;
  double *values;
} entry_list;

/* Counts the entries of R that are not zero, and lists them if there are arrays for that. */
static int64_t list_entries(const cw_qr *qr, const double *r, const int32_t *names,
                            entry_list list) {
  const cw_qr_tree *tree = &qr->problem.tree;
  int64_t count = 0;
  int32_t row = 0;
  for (const cw_qr_front *front = tree->fronts; front < tree->fronts + tree->front_count; front++)
    for (int32_t k = 0; k < front->pivots; k++) {
      const double *values = r + front->r + (int64_t)k * front->width;
      if (values[k] == 0) continue;
      for (int32_t j = k; j < front->width; j++) {
        if (values[j] == 0) continue;
        if (list.rows) {
          list.rows[count] = row;
          list.columns[count] = names[tree->front_columns[front->columns + j]];
          list.values[count] = values[j] / qr->scale;
        }
        count++;
      }
      row++;
    }
  return count;
}

cw_status cw_qr_list_r(const cw_qr *qr, cw_arena *arena, bool permuted, cw_coo *r) {
  const cw_qr_tree *tree = &qr->problem.tree;
  const double *dense = qr->plan.system.r;
  if (qr->plan.solving->backend != CW_BACKEND_CPU)
    dense = cw_arena_copy(arena, CW_HOST, dense, qr->plan.stages.bytes[CW_QR_R], 1);
  int32_t *places = CW_NEW(arena, int32_t, tree->columns);
  CW_TRY(arena->status);
  for (int32_t j = 0; j < tree->columns; j++) places[qr->column_order[j]] = j;
  const int64_t count = list_entries(qr, dense, NULL, (entry_list){0});
  if (count > CW_MAX_SPARSE)
    return CW_FAIL(CW_ERROR_LIMIT, "R has %" PRId64 " entries, and a matrix may have at most %d",
                   count, CW_MAX_SPARSE);
  const entry_list list = {CW_NEW(arena, int32_t, count), CW_NEW(arena, int32_t, count),
                           CW_NEW(arena, double, count)};
  CW_TRY(arena->status);
  list_entries(qr, dense, permuted ? places : tree->order, list);
  *r = (cw_coo){qr->live_count, tree->columns, (int32_t)count, list.rows,
                list.columns,   list.values,   CW_DOUBLE};
  return CW_OK;
}

cw_status cw_qr_r(const cw_qr *qr, cw_sparse **r) {
  CW_REQUIRE(r, "cw_qr_r: r is NULL");
  *r = NULL;
  CW_TRY(cw_qr_require_factors(qr, "cw_qr_r"));
  cw_arena scratch = {.context = qr->problem.context};
  cw_coo entries;
  cw_status status = cw_qr_list_r(qr, &scratch, true, &entries);
  if (status == CW_OK) status = cw_sparse_create_coo(scratch.context, &entries, r);
  cw_arena_free(&scratch);
  return status;
}

cw_status cw_qr_permutation(const cw_qr *qr, int32_t *permutation) {
  CW_TRY(cw_qr_require_factors(qr, "cw_qr_permutation"));
  const cw_qr_tree *tree = &qr->problem.tree;
  cw_arena scratch = {0};
  int32_t *columns = CW_NEW(&scratch, int32_t, tree->columns);
  CW_TRY(scratch.status);
  for (int32_t j = 0; j < tree->columns; j++) columns[j] = tree->order[qr->column_order[j]];
  const cw_status status =
      cw_copy(qr->problem.context, permutation, columns, tree->columns * sizeof(int32_t));
  cw_arena_free(&scratch);
  return status;
}
