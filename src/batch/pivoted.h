/* LU with pivoting, of a matrix that the matching has scaled. It works on a dense array but visits
 * only the nonzeros, and leaves L and U as lists, by columns. No sum's order depends on the team.
 */
#ifndef CELLWISE_BATCH_PIVOTED_H
#define CELLWISE_BATCH_PIVOTED_H

#include <math.h>

#include "batch/matching.h"

/* Orders candidates by size, and carries an index in its low bits. */
CW_TEAM uint64_t cw_candidate(double value, int32_t index) {
  return value == 0 ? 0 : (cw_size_bits(value) | 0x1FFFF) - index;
}

CW_TEAM int32_t cw_index_of(uint64_t candidate) {
  return 0xFFFF - (int32_t)(candidate & 0xFFFF);
}

/* The column that holds the largest remaining entry. */
CW_TEAM uint64_t cw_choose_column(int32_t n, const cw_factor_bench *bench) {
  uint64_t best = 0;
  for (int32_t j = 0; j < n; j++) {
    if (bench->column_done[j]) continue;
    CW_SHARE (i, 0, n) {
      const uint64_t candidate = cw_candidate(bench->dense[j * n + i], j);
      if (!bench->row_done[i] && candidate > best) best = candidate;
    }
  }
  return cw_greatest(best);
}

/* The row with the column's largest remaining entry, the matched one counting `favour` times. */
CW_TEAM uint64_t cw_choose_row(int32_t n, const cw_factor_bench *bench, int32_t j, double favour) {
  uint64_t best = 0;
  CW_SHARE (i, 0, n) {
    const double weight = i == bench->row_of[j] ? favour : 1;
    const uint64_t candidate = cw_candidate(weight * bench->dense[j * n + i], i);
    if (!bench->row_done[i] && candidate > best) best = candidate;
  }
  return cw_greatest(best);
}

/* Files the pivot's column in the berth, and lists the rest of its row. Gives the largest entry of
 * that row that this member saw. */
CW_TEAM uint64_t cw_list_step(int32_t n, const cw_berth *berth, const cw_factor_bench *bench,
                              const cw_pivot_step *step, int32_t first_lower) {
  uint64_t largest = 0;
  CW_SHARE (i, 0, n) {
    const double in_row = bench->dense[i * n + step->row];
    double *in_column = &bench->dense[step->column * n + i];
    if (in_row != 0 && !bench->column_done[i]) {
      if (cw_size_bits(in_row) > largest) largest = cw_size_bits(in_row);
      if (i != step->column) bench->column_list[cw_increase(&bench->counts[CW_RIGHT_COUNT], 1)] = i;
    }
    if (*in_column == 0 || i == step->row) continue;
    int32_t at;
    if (bench->row_done[i]) {
      at = n * n - 1 - cw_increase(&bench->counts[CW_UPPER_COUNT], 1);
    } else {
      at = cw_increase(&bench->counts[CW_LOWER_COUNT], 1);
      bench->row_list[at - first_lower] = i;
      *in_column *= step->inverse;
    }
    berth->factors[at] = *in_column;
    berth->factor_rows[at] = (uint16_t)i;
  }
  cw_barrier();
  return largest;
}

CW_TEAM void cw_update_rest(int32_t n, const cw_factor_bench *bench, const cw_pivot_step *step,
                            int32_t height, int32_t width) {
  const int32_t down = (int32_t)cw_min(cw_members(), 8);
  const double *l = bench->dense + step->column * n;
  for (int32_t k = cw_rank() / down; k < width; k += cw_members() / down) {
    double *column = bench->dense + bench->column_list[k] * n;
    const double u = column[step->row];
    for (int32_t at = cw_rank() % down; at < height; at += down) {
      const int32_t i = bench->row_list[at];
      column[i] = fma(-l[i], u, column[i]);
    }
  }
}

CW_TEAM void cw_spread_matrix(const cw_pattern *pattern, const cw_berth *berth,
                              const cw_factor_bench *bench) {
  const int32_t n = pattern->species;
  CW_SHARE (at, 0, n * n) bench->dense[at] = 0;
  CW_SHARE (i, 0, n) bench->row_done[i] = bench->column_done[i] = false;
  CW_SHARE (k, 0, CW_COUNTS) bench->counts[k] = 0;
  cw_barrier();
  CW_SHARE (at, 0, pattern->entries)
    bench->dense[bench->columns[at] * n + pattern->rows[pattern->by_row[at]]] = berth->values[at];
  cw_barrier();
}

/* Takes the columns in `order` and keeps the matched pivot unless it is under an eighth of the
 * largest; without an order, pivots completely. False if a pivot is zero. */
CW_TEAM bool cw_factor_pivoted(const cw_pattern *pattern, const int32_t *order,
                               const cw_berth *berth, const cw_factor_bench *bench,
                               double *growth) {
  const int32_t n = pattern->species;
  cw_spread_matrix(pattern, berth, bench);
  cw_pivot_step step = {0, 0, n * n, 0, 0};
  if (cw_rank() == 0) berth->steps[0] = step;
  uint64_t largest = 0;
  int32_t k = 0;
  for (; k < n; k++) {
    const uint64_t column = order ? cw_candidate(1, order[k]) : cw_choose_column(n, bench);
    const uint64_t row = column ? cw_choose_row(n, bench, cw_index_of(column), order ? 8 : 1) : 0;
    if (!row) break;
    const int32_t first_lower = step.lower_end;
    step.row = cw_index_of(row);
    step.column = cw_index_of(column);
    step.inverse = 1 / bench->dense[step.column * n + step.row];
    const uint64_t seen = cw_list_step(n, berth, bench, &step, first_lower);
    if (seen > largest) largest = seen;
    step.lower_end = bench->counts[CW_LOWER_COUNT];
    step.upper_start = n * n - bench->counts[CW_UPPER_COUNT];
    cw_update_rest(n, bench, &step, step.lower_end - first_lower, bench->counts[CW_RIGHT_COUNT]);
    if (cw_rank() == 0) {
      berth->steps[k + 1] = step;
      bench->row_done[step.row] = bench->column_done[step.column] = true;
    }
    cw_barrier();
    if (cw_rank() == 0) bench->counts[CW_RIGHT_COUNT] = 0;
  }
  *growth = cw_from_bits(cw_greatest(largest));
  return k == n;
}

CW_TEAM void cw_subtract_column(const cw_berth *berth, int32_t from, int32_t to, double times,
                                double *y) {
  CW_SHARE (at, from, to) {
    const int32_t i = berth->factor_rows[at];
    y[i] = fma(-berth->factors[at], times, y[i]);
  }
  cw_barrier();
}

/* x = (LU)^-1 y. It uses y up. */
CW_TEAM void cw_substitute(int32_t n, const cw_berth *berth, double *y, double *x) {
  const cw_pivot_step *steps = berth->steps;
  for (int32_t k = 1; k <= n; k++)
    cw_subtract_column(berth, steps[k - 1].lower_end, steps[k].lower_end, y[steps[k].row], y);
  for (int32_t k = n; k >= 1; k--) {
    const double solved = y[steps[k].row] * steps[k].inverse;
    if (cw_rank() == 0) x[steps[k].column] = solved;
    cw_subtract_column(berth, steps[k].upper_start, steps[k - 1].upper_start, solved, y);
  }
}

#endif
