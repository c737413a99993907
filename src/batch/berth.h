/* The memory of a rescue. A berth holds one cell's scaled matrix and pivoted factors from set-up to
 * solve; a bench is what a team works on. Valid as C and as CUDA. */
#ifndef CELLWISE_BATCH_BERTH_H
#define CELLWISE_BATCH_BERTH_H

#include "batch/carver.h"
#include "plan/pattern.h"

/* y[row] -= value * y[source], or if they are the same row, y[row] = -value * y[row]. The updates
 * of one turn are independent. */
typedef struct __attribute__((aligned(16))) {
  double value;
  uint16_t row;
  uint16_t source;
  int32_t turn;
} cw_pivoted_update;

enum { CW_LOWER_COUNT, CW_UPPER_COUNT, CW_RIGHT_COUNT, CW_COUNTS };

typedef struct {
  double *values;    /* a_ij 2^(row_shifts[i] + column_shifts[j]), in the order of `by_row` */
  uint16_t *columns; /* of those values */
  int32_t *row_shifts;
  int32_t *column_shifts;
  int32_t *pivot_rows; /* of each column */
  int32_t *counts;     /* of L's updates, at the front of `updates`, and of U's, at the back */
  cw_pivoted_update *updates;
} cw_berth;

typedef struct {
  double *residual;
  double *x;
  double *x_low; /* x + x_low is the solution, in twice the precision */
  double *b;
  double *correction;
} cw_solve_bench;

typedef struct {
  int32_t *counts;
  int32_t *row_of;    /* each column's matched row */
  int32_t *column_of; /* each row's matched column */
  int32_t *row_shifts;
  int32_t *column_shifts;
  int32_t *row_list;    /* for the matching: the row from which each column was reached */
  int32_t *column_list; /* for the matching: each column's distance */
  uint8_t *row_done;
  uint8_t *column_done;
  int16_t *exponents; /* of the values */
  uint16_t *columns;
  double *dense; /* by columns */
} cw_factor_bench;

CW_INLINE cw_berth cw_carve_berth(const cw_pattern *pattern, cw_carver *carver) {
  const int64_t n = pattern->species;
  cw_berth berth;
  berth.values = CW_CARVE(carver, double, pattern->entries);
  berth.columns = CW_CARVE(carver, uint16_t, pattern->entries);
  berth.row_shifts = CW_CARVE(carver, int32_t, n);
  berth.column_shifts = CW_CARVE(carver, int32_t, n);
  berth.pivot_rows = CW_CARVE(carver, int32_t, n);
  berth.counts = CW_CARVE(carver, int32_t, CW_COUNTS);
  berth.updates = CW_CARVE(carver, cw_pivoted_update, n * n);
  return berth;
}

/* The arrays that gain most from fast memory come first. */
CW_INLINE void cw_carve_bench(const cw_pattern *pattern, cw_carver *carver, cw_solve_bench *solve,
                              cw_factor_bench *factor) {
  const int64_t n = pattern->species;
  solve->residual = CW_CARVE(carver, double, n);
  solve->x = CW_CARVE(carver, double, n);
  solve->x_low = CW_CARVE(carver, double, n);
  solve->b = CW_CARVE(carver, double, n);
  solve->correction = CW_CARVE(carver, double, n);
  factor->counts = CW_CARVE(carver, int32_t, CW_COUNTS);
  factor->row_of = CW_CARVE(carver, int32_t, n);
  factor->column_of = CW_CARVE(carver, int32_t, n);
  factor->row_shifts = CW_CARVE(carver, int32_t, n);
  factor->column_shifts = CW_CARVE(carver, int32_t, n);
  factor->row_list = CW_CARVE(carver, int32_t, n);
  factor->column_list = CW_CARVE(carver, int32_t, n);
  factor->row_done = CW_CARVE(carver, uint8_t, n);
  factor->column_done = CW_CARVE(carver, uint8_t, n);
  factor->exponents = CW_CARVE(carver, int16_t, pattern->entries);
  factor->columns = CW_CARVE(carver, uint16_t, pattern->entries);
  factor->dense = CW_CARVE(carver, double, n *n);
}

CW_INLINE int64_t cw_berth_bytes(const cw_pattern *pattern) {
  cw_carver measure = cw_measurer();
  cw_carve_berth(pattern, &measure);
  return measure.used;
}

CW_INLINE int64_t cw_bench_bytes(const cw_pattern *pattern) {
  cw_carver measure = cw_measurer();
  cw_solve_bench solve;
  cw_factor_bench factor;
  cw_carve_bench(pattern, &measure, &solve, &factor);
  return measure.used;
}

#endif
