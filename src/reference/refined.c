/* The judge's solution of A x = b.
 *
 * KLU factors R A C, with partial pivoting, for diagonal R and C that hold powers of two. Then
 * x += C (R A C)^-1 R (b - A x), with the residual in double-double, until no x_j changes. The
 * first scaling is Ruiz's. If some x_j will not settle, the next is Skeel's, C = |x| and
 * R = 1 / (|A| |x|), under which partial pivoting is stable in each component. */
#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <string.h>

#include "core/error.h"
#include "reference/columns.h"

enum { SCALINGS = 4, RUIZ_SWEEPS = 30, REFINEMENTS = 20, VECTORS = 6 };

/* One thread's cell and its work arrays. */
typedef struct {
  const cw_columns *a;
  const double *values;
  const double *b;
  double *scaled; /* R A C, by columns */
  double *row_scales;
  double *column_scales;
  double *high; /* a sum for each row, and its rounding error */
  double *low;
  double *x;
  double *step;
} cell_work;

/* How far the last refinement moved x: in its worst component, and in the norm of C^-1 x. */
typedef struct {
  double component;
  double norm;
} movement;

static double power_of_two_near(double value) {
  return isnormal(value) ? ldexp(1, ilogb(value)) : 1;
}

/* Forms R A C, leaving the largest size in each row in `high` and in each column in `low`. */
static void scale(const cell_work *work) {
  const cw_columns *a = work->a;
  memset(work->high, 0, a->species * sizeof(double));
  for (int32_t j = 0; j < a->species; j++) {
    work->low[j] = 0;
    for (int32_t k = a->starts[j]; k < a->starts[j + 1]; k++) {
      const int32_t i = a->rows[k];
      work->scaled[k] = work->values[a->sources[k]] * work->column_scales[j] * work->row_scales[i];
      const double size = fabs(work->scaled[k]);
      if (size > work->high[i]) work->high[i] = size;
      if (size > work->low[j]) work->low[j] = size;
    }
  }
}

static void scale_like_ruiz(const cell_work *work) {
  const int32_t species = work->a->species;
  for (int32_t i = 0; i < species; i++) work->row_scales[i] = work->column_scales[i] = 1;
  bool changed = true;
  for (int sweep = 0; changed && sweep < RUIZ_SWEEPS; sweep++) {
    scale(work);
    changed = false;
    for (int32_t i = 0; i < species; i++) {
      const double row = power_of_two_near(sqrt(2 / work->high[i]));
      const double column = power_of_two_near(sqrt(2 / work->low[i]));
      work->row_scales[i] *= row;
      work->column_scales[i] *= column;
      changed |= row != 1 || column != 1;
    }
  }
}

static void scale_like_skeel(const cell_work *work) {
  const int32_t species = work->a->species;
  double smallest = INFINITY;
  for (int32_t j = 0; j < species; j++)
    if (isnormal(work->x[j])) smallest = fmin(smallest, fabs(work->x[j]) / work->column_scales[j]);
  for (int32_t j = 0; j < species; j++) {
    const double size = isnormal(work->x[j]) ? work->x[j] : smallest * work->column_scales[j];
    work->column_scales[j] = power_of_two_near(size);
    work->row_scales[j] = 1;
  }
  scale(work);
  for (int32_t i = 0; i < species; i++) work->row_scales[i] = power_of_two_near(1 / work->high[i]);
}

/* step = R (b - A x). */
static void form_residual(const cell_work *work) {
  const cw_columns *a = work->a;
  memcpy(work->high, work->b, a->species * sizeof(double));
  memset(work->low, 0, a->species * sizeof(double));
  for (int32_t j = 0; j < a->species; j++) {
    for (int32_t k = a->starts[j]; k < a->starts[j + 1]; k++) {
      const int32_t i = a->rows[k];
      const double value = -work->values[a->sources[k]];
      const double product = value * work->x[j];
      const double sum = work->high[i] + product;
      const double taken = sum - work->high[i];
      work->low[i] +=
          (work->high[i] - (sum - taken)) + (product - taken) + fma(value, work->x[j], -product);
      work->high[i] = sum;
    }
  }
  for (int32_t i = 0; i < a->species; i++)
    work->step[i] = work->row_scales[i] * (work->high[i] + work->low[i]);
}

static movement apply_step(const cell_work *work) {
  movement moved = {0};
  double size = 0;
  for (int32_t j = 0; j < work->a->species; j++) {
    const double step = work->step[j] * work->column_scales[j];
    work->x[j] += step;
    if (!isfinite(work->x[j])) return (movement){INFINITY, INFINITY};
    if (step != 0) moved.component = fmax(moved.component, fabs(step / work->x[j]));
    moved.norm = fmax(moved.norm, fabs(work->step[j]));
    size = fmax(size, fabs(work->x[j] / work->column_scales[j]));
  }
  if (moved.norm > 0) moved.norm /= size;
  return moved;
}

static movement factor_and_refine(const cell_work *work, klu_common *common) {
  const cw_columns *a = work->a;
  movement moved = {INFINITY, INFINITY};
  scale(work);
  klu_numeric *factors = klu_factor(a->starts, a->rows, work->scaled, a->analysis, common);
  if (!factors) return moved;
  memset(work->x, 0, a->species * sizeof(double));
  for (int turn = 0; turn < REFINEMENTS && moved.component > DBL_EPSILON; turn++) {
    form_residual(work);
    klu_solve(a->analysis, factors, a->species, 1, work->step, common);
    moved = apply_step(work);
  }
  klu_free_numeric(&factors, common);
  return moved;
}

/* A component that is truly zero may never settle, so the last resort is the answer that settled
 * best in norm. Returns false if memory ran out. */
static bool solve_cell(const cell_work *work, double *x) {
  const int32_t species = work->a->species;
  klu_common common;
  klu_defaults(&common);
  common.tol = 1;
  common.scale = 0;
  for (int32_t j = 0; j < species; j++) work->x[j] = x[j] = NAN;
  for (int32_t k = 0; k < work->a->entries; k++)
    if (!isfinite(work->values[k])) return true;
  double best = 64 * DBL_EPSILON;
  for (int turn = 0; turn < SCALINGS; turn++) {
    (turn == 0 ? scale_like_ruiz : scale_like_skeel)(work);
    const movement moved = factor_and_refine(work, &common);
    if (common.status < KLU_OK) return false;
    const bool settled = moved.component <= 64 * DBL_EPSILON;
    if (settled || moved.norm < best) memcpy(x, work->x, species * sizeof *x);
    if (settled) break;
    best = fmin(best, moved.norm);
  }
  return true;
}

static cw_status solve_cells(cw_columns *a, int64_t cells, const double *values, const double *b,
                             int32_t threads, double *x) {
  const int64_t n = a->species;
  const int64_t room = VECTORS * n + a->entries;
  double *memory = CW_NEW(&a->arena, double, threads *room);
  CW_TRY(a->arena.status);
  int exhausted = 0;
#pragma omp parallel for num_threads(threads) schedule(guided) reduction(| : exhausted)
  for (int64_t cell = 0; cell < cells; cell++) {
    double *own = memory + omp_get_thread_num() * room;
    const cell_work work = {.a = a,
                            .values = values + cell * a->entries,
                            .b = b + cell * n,
                            .row_scales = own,
                            .column_scales = own + n,
                            .high = own + 2 * n,
                            .low = own + 3 * n,
                            .x = own + 4 * n,
                            .step = own + 5 * n,
                            .scaled = own + VECTORS * n};
    exhausted |= !solve_cell(&work, x + cell * n);
  }
  return exhausted ? CW_FAIL(CW_ERROR_MEMORY, "out of host memory for KLU's factors") : CW_OK;
}

cw_status cw_reference_solve(const cw_plan_info *pattern, int64_t cells, const double *values,
                             const double *b, int32_t threads, double *x) {
  CW_REQUIRE(x != b, "cw_reference_solve: x may not be b");
  cw_columns a;
  cw_status status = cw_columns_create(pattern, &a);
  if (status == CW_OK)
    status = solve_cells(&a, cells, values, b, cw_reference_threads(threads, cells), x);
  cw_columns_free(&a);
  return status;
}

double cw_weighted_difference(int32_t species, const double *x, const double *reference,
                              const double *weights) {
  long double difference = 0; /* wide enough for the square of any product */
  long double size = 0;
  for (int32_t i = 0; i < species; i++) {
    const long double weight = weights ? weights[i] : 1;
    const long double apart = weight * ((long double)x[i] - reference[i]);
    difference += apart * apart;
    size += (weight * reference[i]) * (weight * reference[i]);
  }
  if (!isfinite(difference)) return INFINITY;
  return difference == 0 ? 0 : sqrtl(difference / size);
}
