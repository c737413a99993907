/* Mending the weakness of Heath's method.
 *
 * Columns that each pass the tolerance can be nearly dependent together. They then overstate the
 * rank, and solving with them loses the least residual. One solve with R shows when that is so.
 * The rank and the solutions then come from the QR of D = [B; lambda I], which has full rank and
 * no more fill than B. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "cpu/sparse/threads.h"
#include "qr/qr.h"

/* The growth at which the live columns are a poor choice among more, and at which they are
 * singular even if there was no choice. */
#define POOR_GROWTH 1e9
#define SINGULAR_GROWTH 1e12

/* Relative to the longest column. Rounding errors reach x as (epsilon / lambda)^2. */
#define LEAST_LAMBDA 1e-11

/* Estimates the condition number of the live columns, each scaled to unit norm, by solving with R
 * for scattered values between -1 and 1. */
static cw_status measure_growth(cw_qr *qr, double *growth) {
  cw_qr_plan *plan = &qr->plan;
  const cw_qr_tree *tree = &qr->problem.tree;
  CW_TRY(cw_qr_plan_reserve(plan, 1));
#pragma omp parallel for num_threads(cw_threads_for(&qr->problem.cpu, tree->rows))
  for (int32_t i = 0; i < tree->rows; i++) {
    const uint32_t spread = (i + 1U) * 2654435761U;
    plan->by_row[i] = (spread ^ spread >> 15) * 2654435761U * 0x1p-31 - 1;
  }
  CW_TRY(cw_qr_run_vectors(plan, CW_QR_SUBSTITUTE));
  double largest = 0;
#pragma omp parallel for num_threads(cw_threads_for(&qr->problem.cpu, tree->rows)) \
    reduction(max                                                                  \
              : largest)
  for (int32_t j = 0; j < tree->columns; j++) {
    const double size = fabs(plan->by_column[j]) * qr->norms[tree->order[j]];
    if (!(size <= largest)) largest = isnan(size) ? INFINITY : size;
  }
  *growth = largest;
  return CW_OK;
}

cw_status cw_qr_judge(cw_qr *qr, bool *sound) {
  double growth = 0;
  const bool asked_to_keep_all = qr->tolerance > 0 && qr->tolerance < DBL_EPSILON;
  if (!asked_to_keep_all) CW_TRY(measure_growth(qr, &growth));
  *sound = growth < (qr->live_count < qr->problem.tree.columns ? POOR_GROWTH : SINGULAR_GROWTH);
  return CW_OK;
}

static double lambda_of(const cw_qr *qr) {
  return fmax(qr->tolerance, LEAST_LAMBDA) * qr->longest;
}

/* Lists the entries of D, for the scaled B. Those of B come first. */
static cw_status list_damped(cw_qr *qr, const double *values, double lambda) {
  const cw_qr_lines *lines = &qr->problem.tree.by_columns;
  const int32_t height = qr->problem.tree.rows;
  const int32_t own = lines->starts[lines->count];
  if (cw_max(own, height) + lines->count > CW_MAX_SPARSE)
    return CW_FAIL(CW_ERROR_LIMIT, "the matrix is nearly singular, and too large to be damped");
  const int32_t count = own + lines->count;
  int32_t *rows = CW_NEW(&qr->second.arena, int32_t, count);
  int32_t *columns = CW_NEW(&qr->second.arena, int32_t, count);
  double *entries = CW_NEW(&qr->second.arena, double, count);
  CW_TRY(qr->second.arena.status);
  for (int32_t j = 0; j < lines->count; j++) {
    for (int32_t k = lines->starts[j]; k < lines->starts[j + 1]; k++) {
      rows[k] = lines->indices[k];
      columns[k] = j;
      entries[k] = qr->scale * values[lines->sources[k]];
    }
    rows[own + j] = height + j;
    columns[own + j] = j;
    entries[own + j] = lambda;
  }
  qr->second.entries =
      (cw_coo){height + lines->count, lines->count, count, rows, columns, entries, CW_DOUBLE};
  return CW_OK;
}

static cw_status log_determinant(const cw_qr *qr, double *sum) {
  cw_arena scratch = {.context = qr->problem.context};
  cw_coo r = {0};
  const cw_status status = cw_qr_list_r(qr, &scratch, true, &r);
  *sum = 0;
  for (int32_t k = 0; k < r.entries; k++)
    if (r.row_indices[k] == r.column_indices[k]) *sum += log2(fabs(((const double *)r.values)[k]));
  cw_arena_free(&scratch);
  return status;
}

/* y += factor B x, or with B'. */
static void add_product(const cw_qr *qr, bool transpose, int64_t count, double factor,
                        const double *x, double *y) {
  const cw_coo *d = &qr->second.entries;
  const int32_t *from = transpose ? d->row_indices : d->column_indices;
  const int32_t *to = transpose ? d->column_indices : d->row_indices;
  for (int32_t k = 0; k < d->entries - d->columns; k++)
    for (int64_t v = 0; v < count; v++)
      y[to[k] * count + v] += factor * ((const double *)d->values)[k] * x[from[k] * count + v];
}

/* Replaces r, which is padded with zeros to the height of D, by its part in the range of B or B'.
 * The rest of it for B' is lambda^2 (D'D)^-1 r. */
static cw_status keep_range(cw_qr *qr, bool transpose, int32_t count, double *r, double *work) {
  const cw_qr_tree *tree = &qr->problem.tree;
  CW_TRY(cw_qr_solve_live(qr->second.qr, transpose, count, r, work));
  if (!transpose) {
    add_product(qr, false, count, 1, work, memset(r, 0, sizeof(double) * tree->rows * count));
    return CW_OK;
  }
  CW_TRY(cw_qr_solve_live(qr->second.qr, false, count, work, work));
  const double lambda = lambda_of(qr);
  for (int64_t k = 0; k < (int64_t)tree->columns * count; k++) r[k] -= lambda * lambda * work[k];
  return CW_OK;
}

/* With M for B or B', and S for the damped inverse of M, each round adds M'S' S (M S)^2 (b - M x).
 * S alone would magnify rounding errors along the null spaces: M S first takes from the residual
 * what is out of range, and M'S' takes from the correction what is in the null space. */
static cw_status solve_damped(cw_qr *qr, cw_arena *scratch, bool transpose, int32_t count,
                              const double *b, double *x) {
  enum { ROUNDS = 3 };
  cw_qr *damped = qr->second.qr;
  const cw_qr_tree *tree = &qr->problem.tree;
  const size_t size = count * sizeof(double);
  const int64_t all = damped->problem.tree.rows;
  const int64_t b_rows = transpose ? tree->columns : tree->rows;
  const int64_t x_rows = transpose ? tree->rows : tree->columns;
  double *given = cw_arena_copy(scratch, CW_HOST, b, b_rows, size);
  double *left = cw_arena_zeros(scratch, all, size);
  double *right = cw_arena_zeros(scratch, all, size);
  CW_TRY(scratch->status);
  memset(x, 0, x_rows * size);
  for (int round = 0; round < ROUNDS; round++) {
    memcpy(memset(left, 0, all * size), given, b_rows * size);
    add_product(qr, transpose, count, -1, x, left);
    for (int pass = 0; pass < 2; pass++) CW_TRY(keep_range(qr, transpose, count, left, right));
    CW_TRY(cw_qr_solve_live(damped, transpose, count, left, right));
    memset(right + x_rows * count, 0, (all - x_rows) * size);
    CW_TRY(cw_qr_solve_live(damped, !transpose, count, right, left));
    add_product(qr, !transpose, count, 1, left, x);
  }
  for (int64_t k = 0; k < x_rows * count; k++) {
    x[k] *= qr->scale;
    if (!isfinite(x[k])) return cw_qr_overflow();
  }
  return CW_OK;
}

/* det R is the product of sqrt(sigma^2 + lambda^2) over the singular values of B. So halving lambda
 * halves it once for each that is well below lambda, and hardly for the others. */
cw_status cw_qr_prepare_damped(cw_qr *qr, const double *values) {
  const double lambda = lambda_of(qr);
  cw_qr_second *second = &qr->second;
  double before = 0;
  double after = 0;
  CW_TRY(list_damped(qr, values, 2 * lambda));
  CW_TRY(cw_qr_second_factor(qr));
  CW_TRY(log_determinant(second->qr, &before));
  const cw_coo *d = &second->entries;
  double *by_rows = CW_NEW(&second->arena, double, d->entries);
  CW_TRY(second->arena.status);
  CW_TRY(cw_sparse_export(second->matrix, NULL, NULL, by_rows));
  for (int32_t k = d->entries - d->columns; k < d->entries; k++) by_rows[k] = lambda;
  CW_TRY(cw_qr_factor(second->qr, by_rows));
  CW_TRY(log_determinant(second->qr, &after));
  qr->rank = d->columns - (int32_t)lround(before - after);
  second->solve = solve_damped;
  return CW_OK;
}
