/* LU with pivoting, of a matrix that the matching has scaled. It works on a dense array but visits
 * only the nonzeros, and leaves L and U as lists of updates. No sum's order depends on the team.
 */
#ifndef CELLWISE_BATCH_PIVOTED_H
#define CELLWISE_BATCH_PIVOTED_H

#include <math.h>

#include "batch/matching.h"

enum { CW_UPDATE_BATCH = 4, CW_SWEEP_BATCH = 8 };

typedef struct {
  int32_t number;
  int32_t row;
  int32_t column;
  double inverse; /* of the pivot */
} cw_pivot_step;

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

/* The row with the column's largest remaining entry, the matched one counting `favour` times. That
 * one usually wins, which is quicker to confirm than to find. */
CW_TEAM uint64_t cw_choose_row(int32_t n, const cw_factor_bench *bench, int32_t j, double favour) {
  const double *column = bench->dense + j * n;
  const int32_t row = bench->row_of[j];
  const uint64_t matched = bench->row_done[row] ? 0 : cw_candidate(favour * column[row], row);
  uint64_t best = matched;
  CW_ROLLED
  CW_SHARE (i, 0, n) {
    const uint64_t candidate = cw_candidate(column[i], i);
    if (!bench->row_done[i] && candidate > best) best = candidate;
  }
  return cw_anyone(best != matched) ? cw_greatest(best) : matched;
}

/* Files an entry of the pivot's column in the berth, and gives its number. U is applied backwards,
 * so its updates are filed from the back, each pivot after its column. */
CW_TEAM int32_t cw_file(int32_t n, const cw_berth *berth, const cw_factor_bench *bench, bool upper,
                        double value, int32_t row, const cw_pivot_step *step) {
  const int32_t at = cw_increase(&bench->counts[upper ? CW_UPPER_COUNT : CW_LOWER_COUNT], 1);
  const cw_pivoted_update update = {
      value, (uint16_t)row, (uint16_t)step->row,
      upper ? 2 * (n - 1 - step->number) + (row != step->row) : step->number};
  berth->updates[upper ? n * n - 1 - at : at] = update;
  return at;
}

/* Files the pivot's column, and lists the rest of its row, from the two ends of the team. Gives the
 * largest entry of that row that this member saw. */
CW_TEAM uint64_t cw_list_step(int32_t n, const cw_berth *berth, const cw_factor_bench *bench,
                              const cw_pivot_step *step, int32_t first_lower) {
  uint64_t largest = 0;
  CW_ROLLED
  for (int32_t j = cw_members() - 1 - cw_rank(); j < n; j += cw_members()) {
    const double value = bench->dense[j * n + step->row];
    if (value == 0 || bench->column_done[j]) continue;
    if (cw_size_bits(value) > largest) largest = cw_size_bits(value);
    if (j != step->column) bench->column_list[cw_increase(&bench->counts[CW_RIGHT_COUNT], 1)] = j;
  }
  CW_ROLLED
  CW_SHARE (i, 0, n) {
    double *entry = &bench->dense[step->column * n + i];
    if (*entry == 0 || i == step->row) continue;
    const bool upper = bench->row_done[i];
    if (!upper) *entry *= step->inverse;
    const int32_t at = cw_file(n, berth, bench, upper, *entry, i, step);
    if (!upper) bench->row_list[at - first_lower] = i;
  }
  cw_barrier();
  return largest;
}

CW_TEAM void cw_update_rest(int32_t n, const cw_factor_bench *bench, const cw_pivot_step *step,
                            int32_t height, int32_t width) {
  const uint32_t down = CW_AT_ONCE(8);
  const double *l = bench->dense + step->column * n;
  CW_ROLLED
  for (int32_t k = cw_rank() / down; k < width; k += cw_members() / down) {
    double *column = bench->dense + bench->column_list[k] * n;
    const double u = column[step->row];
    CW_ROLLED
    for (int32_t first = cw_rank() % down; first < height;
         first += CW_AT_ONCE(CW_UPDATE_BATCH) * down) {
      double sums[CW_UPDATE_BATCH];
      CW_EACH_IN_BATCH (b, CW_UPDATE_BATCH) {
        const int32_t i = first + b * (int32_t)down < height
                              ? bench->row_list[first + b * (int32_t)down]
                              : step->row;
        sums[b] = fma(-l[i], u, column[i]);
      }
      CW_EACH_IN_BATCH (b, CW_UPDATE_BATCH)
        if (first + b * (int32_t)down < height)
          column[bench->row_list[first + b * (int32_t)down]] = sums[b];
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
  uint64_t largest = 0;
  int32_t k = 0;
  for (int32_t first_lower = 0, next = order ? order[0] : 0; k < n; k++) {
    const uint64_t column = order ? cw_candidate(1, next) : cw_choose_column(n, bench);
    if (order) next = cw_constant(order, k + 1, n);
    const uint64_t row = column ? cw_choose_row(n, bench, cw_index_of(column), order ? 8 : 1) : 0;
    if (!row) break;
    cw_pivot_step step = {k, cw_index_of(row), cw_index_of(column), 0};
    step.inverse = 1 / bench->dense[step.column * n + step.row];
    const uint64_t seen = cw_list_step(n, berth, bench, &step, first_lower);
    if (seen > largest) largest = seen;
    const int32_t height = bench->counts[CW_LOWER_COUNT] - first_lower;
    cw_update_rest(n, bench, &step, height, bench->counts[CW_RIGHT_COUNT]);
    first_lower += height;
    if (cw_rank() == cw_members() - 1) {
      cw_file(n, berth, bench, true, -step.inverse, step.row, &step);
      berth->pivot_rows[step.column] = step.row;
      bench->row_done[step.row] = bench->column_done[step.column] = true;
    }
    cw_barrier();
    if (cw_rank() == 0) bench->counts[CW_RIGHT_COUNT] = 0;
  }
  CW_SHARE (c, 0, CW_UPPER_COUNT + 1) berth->counts[c] = bench->counts[c];
  *growth = cw_from_bits(cw_greatest(largest));
  return k == n;
}

/* Applies a list of updates, turn by turn. */
CW_TEAM void cw_sweep(const cw_pivoted_update *updates, int32_t count, double *y) {
  const cw_pivoted_update none = {0, 0, 0, -1};
  int32_t turn = 0;
  for (int32_t first = 0; first < count; first += CW_AT_ONCE(CW_SWEEP_BATCH) * cw_members()) {
    cw_pivoted_update mine[CW_SWEEP_BATCH];
    CW_EACH_IN_BATCH (b, CW_SWEEP_BATCH) {
      const int32_t at = first + b * cw_members() + cw_rank();
      mine[b] = at < count ? updates[at] : none;
    }
    CW_EACH_IN_BATCH (b, CW_SWEEP_BATCH) {
      const cw_pivoted_update u = mine[b];
      for (;; turn++) {
        if (u.turn == turn) y[u.row] = fma(-u.value, y[u.source], u.row == u.source ? 0 : y[u.row]);
        if (!cw_anyone(u.turn > turn)) break;
      }
    }
  }
}

/* x = (LU)^-1 y. It uses y up. */
CW_TEAM void cw_substitute(int32_t n, const cw_berth *berth, double *y, double *x) {
  const int32_t upper = berth->counts[CW_UPPER_COUNT];
  cw_sweep(berth->updates, berth->counts[CW_LOWER_COUNT], y);
  cw_sweep(berth->updates + n * n - upper, upper, y);
  CW_SHARE (j, 0, n) x[j] = y[berth->pivot_rows[j]];
}

#endif
