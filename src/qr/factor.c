/* The numeric factorisation, and finding the rank.
 *
 * As in Heath's method, a column whose remaining norm is within the tolerance is dead: it gets no
 * row of R. That changes which rows go on, and a plan fixes those in advance. So the plan guesses
 * which columns are dead: at first none, later those of the last factorisation. If it was wrong, a
 * plan that takes every column as dead finds the truth, since it reflects each live column into an
 * empty slot and spends no row. Then a third plan factors. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "cpu/sparse/threads.h"
#include "qr/qr.h"

/* Gives the values as doubles in host memory. */
static cw_status fetch_values(cw_qr *qr, const double **values) {
  const cw_context *context = qr->problem.context;
  cw_csr csr;
  cw_sparse_describe(qr->matrix, &csr);
  if (!*values && csr.type == CW_DOUBLE) *values = csr.values;
  if (*values && cw_locate(context, *values) != CW_DEVICE) return CW_OK;
  CW_TRY(cw_qr_reserve_landing(qr, csr.entries));
  const double *given = *values;
  *values = qr->landing;
  if (given) return cw_copy(context, qr->landing, given, csr.entries * sizeof(double));
  const void *own = qr->problem.values; /* free until the values are arranged */
  CW_TRY(cw_sparse_export(qr->matrix, NULL, NULL, qr->problem.values));
  for (int32_t k = 0; k < csr.entries; k++)
    qr->landing[k] = csr.type == CW_FLOAT   ? ((const float *)own)[k]
                     : csr.type == CW_INT64 ? (double)((const int64_t *)own)[k]
                                            : ((const double *)own)[k];
  return CW_OK;
}

static cw_status refuse_value(const cw_qr *qr, const double *values) {
  const cw_qr_lines *lines = &qr->problem.tree.by_columns;
  int32_t j = 0;
  int32_t k = 0;
  while (isfinite(values[lines->sources[k]])) k++;
  while (lines->starts[j + 1] <= k) j++;
  return CW_FAIL(CW_ERROR_ARGUMENT, "the entry in row %d and column %d, counting from 0, is %g",
                 qr->transposed ? j : lines->indices[k], qr->transposed ? lines->indices[k] : j,
                 values[lines->sources[k]]);
}

/* Scales the values and puts them in the tree's order. */
static cw_status arrange_values(cw_qr *qr, const double *values) {
  enum { MOST_DOUBLINGS = 1000 };
  const cw_qr_tree *tree = &qr->problem.tree;
  const cw_qr_lines *lines = &tree->by_columns;
  const int32_t entries = lines->starts[lines->count];
  double largest = 0;
#pragma omp parallel for num_threads(cw_threads_for(&qr->problem.cpu, entries)) \
    reduction(max                                                               \
              : largest)
  for (int32_t k = 0; k < entries; k++) {
    const double size = isnan(values[k]) ? INFINITY : fabs(values[k]);
    largest = size > largest ? size : largest;
  }
  if (isinf(largest)) return refuse_value(qr, values);
  const double scale = largest > 0 ? ldexp(1, cw_min(-ilogb(largest), MOST_DOUBLINGS)) : 1;
  double longest = 0;
#pragma omp parallel num_threads(cw_threads_for(&qr->problem.cpu, entries))
  {
#pragma omp for nowait
    for (int32_t k = 0; k < entries; k++) qr->problem.values[k] = scale * values[tree->sources[k]];
#pragma omp for reduction(max : longest)
    for (int32_t j = 0; j < lines->count; j++) {
      double squares = 0;
      for (int32_t k = lines->starts[j]; k < lines->starts[j + 1]; k++) {
        const double value = scale * values[lines->sources[k]];
        squares += value * value;
      }
      qr->norms[j] = sqrt(squares);
      longest = qr->norms[j] > longest ? qr->norms[j] : longest;
    }
  }
  qr->scale = scale;
  qr->longest = longest;
  return CW_OK;
}

static const uint8_t *live_columns(const cw_qr *qr) {
  return (const uint8_t *)qr->plan.homes[CW_QR_LIVE];
}

/* Whether no entry of row k of a front's R, after the diagonal, exceeds `cut`. */
static cw_status is_negligible(const cw_qr_plan *plan, const cw_qr_front *front, int32_t k,
                               double cut, bool *negligible) {
  const double *row = plan->system.r + front->r + (int64_t)k * front->width;
  double piece[CW_QR_PIECE];
  *negligible = true;
  for (int32_t j = k + 1; j < front->width && *negligible; j += CW_QR_PIECE) {
    const int32_t count = cw_min(CW_QR_PIECE, front->width - j);
    CW_TRY(cw_copy(plan->solving, piece, row + j, count * sizeof(double)));
    for (int32_t i = 0; i < count; i++) *negligible &= fabs(piece[i]) <= cut;
  }
  return CW_OK;
}

/* Factors, and finds the first column at which the plan went wrong, or -1: one that lives without
 * a row, or that died and wasted a row with something in it. Rows are read one by one, so after
 * many of them it is quicker to plan again. */
static cw_status attempt(cw_qr *qr, cw_qr_cuts cuts, double cut, int32_t *wrong) {
  const cw_qr_tree *tree = &qr->problem.tree;
  int32_t rows_left = 1000;
  CW_TRY(cw_qr_run_factor(&qr->plan, cuts));
  const uint8_t *live = live_columns(qr);
  for (const cw_qr_front *front = tree->fronts; front < tree->fronts + tree->front_count; front++)
    for (int32_t j = front->first; j < front[1].first; j++) {
      bool right = live[j] == (qr->plan.schedule.pivot_rows[j] >= 0);
      if (!right && !live[j] && rows_left-- > 0)
        CW_TRY(is_negligible(&qr->plan, front, j - front->first, cut, &right));
      *wrong = j;
      if (!right) return CW_OK;
    }
  *wrong = -1;
  return CW_OK;
}

static cw_status plan_again(cw_qr *qr) {
  cw_qr_plan_free(&qr->plan);
  qr->planned = false;
  CW_TRY(cw_qr_plan_build(&qr->problem, qr->dead, false, &qr->plan));
  qr->planned = true;
  cw_qr_note_peak(qr);
  return CW_OK;
}

static cw_status factor_to_rank(cw_qr *qr) {
  const int32_t columns = qr->problem.tree.columns;
  const double usual = 20 * DBL_EPSILON * ((double)qr->problem.tree.rows + columns);
  const double cut = fmax((qr->tolerance > 0 ? qr->tolerance : usual) * qr->longest, CW_QR_NOISE);
  const cw_qr_cuts judging = {cut, cut};
  int32_t wrong = -1;
  if (!qr->planned) CW_TRY(plan_again(qr));
  CW_TRY(attempt(qr, judging, cut, &wrong));
  if (wrong < 0) return CW_OK;

  memset(qr->dead, 1, columns);
  CW_TRY(plan_again(qr));
  CW_TRY(cw_qr_run_factor(&qr->plan, judging));
  for (int32_t j = 0; j < columns; j++) qr->dead[j] = !live_columns(qr)[j];

  /* Rounding differs between plans, so a column near the cut keeps the verdict that it has. */
  const cw_qr_cuts trusting = {fmax(cut / 16, CW_QR_NOISE), INFINITY};
  for (;;) {
    CW_TRY(plan_again(qr));
    CW_TRY(attempt(qr, trusting, cut, &wrong));
    if (wrong < 0) return CW_OK;
    qr->dead[wrong] = 1;
  }
}

static void order_columns(cw_qr *qr) {
  const int32_t columns = qr->problem.tree.columns;
  const uint8_t *live = live_columns(qr);
  int32_t count = 0;
  for (int32_t j = 0; j < columns; j++)
    if (live[j]) qr->column_order[count++] = j;
  qr->live_count = count;
  qr->rows_ordered = false;
  for (int32_t j = 0; count < columns; j++)
    if (!live[j]) qr->column_order[count++] = j;
}

static cw_status factor(cw_qr *qr, const double *values) {
  CW_TRY(fetch_values(qr, &values));
  CW_TRY(arrange_values(qr, values));
  CW_TRY(factor_to_rank(qr));
  order_columns(qr);
  qr->rank = qr->live_count;
  bool sound = true;
  CW_TRY(cw_qr_judge(qr, &sound));
  if (!sound) return cw_qr_prepare_damped(qr, values);
  return qr->minimum_norm ? cw_qr_prepare_shortest(qr, values) : CW_OK;
}

cw_status cw_qr_factor(cw_qr *qr, const double *values) {
  CW_REQUIRE(qr, "cw_qr_factor: qr is NULL");
  cw_qr_second_free(&qr->second);
  const cw_status status = factor(qr, values);
  if (status != CW_OK) qr->rank = -1;
  return status;
}

cw_status cw_qr_second_factor(cw_qr *qr) {
  cw_qr_second *second = &qr->second;
  /* A budget is all spent on the first QR. */
  const cw_context *context = qr->problem.budget ? &qr->problem.cpu : qr->plan.solving;
  const cw_qr_options full_rank = {.solution = CW_QR_MINIMUM_NORM, .tolerance = DBL_MIN};
  CW_TRY(cw_sparse_create_coo(context, &second->entries, &second->matrix));
  CW_TRY(cw_qr_analyze(second->matrix, &full_rank, &second->qr));
  return cw_qr_factor(second->qr, NULL);
}

void cw_qr_second_free(cw_qr_second *second) {
  cw_qr_destroy(second->qr);
  cw_sparse_destroy(second->matrix);
  cw_arena_free(&second->arena);
  *second = (cw_qr_second){0};
}
