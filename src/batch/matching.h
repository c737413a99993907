/* Matches rows to columns so that the product of the matched entries is largest, by shortest
 * augmenting paths on the entries' binary exponents e_ij. The dual variables are the shifts of an
 * exact scaling: e_ij + row_shifts[i] + column_shifts[j] is at most 0, and is 0 on the matching. */
#ifndef CELLWISE_BATCH_MATCHING_H
#define CELLWISE_BATCH_MATCHING_H

#include "batch/berth.h"
#include "batch/team.h"

enum { CW_ZERO_EXPONENT = INT16_MIN, CW_UNMATCHED = -1, CW_UNREACHED = INT32_MAX };

/* Scales the columns, then the rows, and matches the diagonal entries that are then largest.
 * The other rows each bid for the column of their largest entry. */
CW_TEAM void cw_start_matching(const cw_pattern *pattern, const cw_factor_bench *bench) {
  const int32_t n = pattern->species;
  int32_t *largest = bench->column_list;
  CW_SHARE (j, 0, n) largest[j] = CW_ZERO_EXPONENT;
  cw_barrier();
  CW_SHARE (at, 0, pattern->entries) cw_raise(&largest[bench->columns[at]], bench->exponents[at]);
  cw_barrier();
  CW_SHARE (i, 0, n) {
    int32_t most = CW_ZERO_EXPONENT;
    int32_t wanted = i;
    int32_t diagonal = CW_ZERO_EXPONENT - 1;
    for (int32_t at = pattern->row_starts[i], end = pattern->row_starts[i + 1]; at < end; at++) {
      if (bench->exponents[at] == CW_ZERO_EXPONENT) continue;
      const int32_t scaled = bench->exponents[at] - largest[bench->columns[at]];
      if (scaled > most) most = scaled, wanted = bench->columns[at];
      if (bench->columns[at] == i) diagonal = scaled;
    }
    bench->column_shifts[i] = -largest[i];
    bench->row_shifts[i] = -most;
    bench->row_of[i] = bench->column_of[i] = diagonal == most ? i : CW_UNMATCHED;
    bench->row_list[i] = diagonal == most || most == CW_ZERO_EXPONENT ? CW_UNMATCHED : wanted;
  }
  cw_barrier();
  CW_SHARE (i, 0, n) {
    const int32_t j = bench->row_list[i];
    if (j != CW_UNMATCHED && bench->column_of[j] != j) cw_raise(&bench->row_of[j], i);
  }
  cw_barrier();
  CW_SHARE (j, 0, n)
    if (bench->row_of[j] != CW_UNMATCHED) bench->column_of[bench->row_of[j]] = j;
  cw_barrier();
}

/* Dijkstra's search from a free row. Gives the nearest free column, or CW_UNMATCHED. */
CW_TEAM int32_t cw_find_path(const cw_pattern *pattern, const cw_factor_bench *bench, int32_t row) {
  const int32_t n = pattern->species;
  int32_t *distances = bench->column_list;
  CW_SHARE (j, 0, n) distances[j] = CW_UNREACHED, bench->column_done[j] = false;
  cw_barrier();
  for (int32_t reached = 0;;) {
    CW_ROLLED
    CW_SHARE (at, pattern->row_starts[row], pattern->row_starts[row + 1]) {
      const int32_t j = bench->columns[at];
      const int32_t distance =
          reached - (bench->exponents[at] + bench->row_shifts[row] + bench->column_shifts[j]);
      if (bench->exponents[at] != CW_ZERO_EXPONENT && distance < distances[j])
        distances[j] = distance, bench->row_list[j] = row;
    }
    cw_barrier();
    uint64_t best = 0; /* the nearest, and of those a free one */
    CW_ROLLED
    CW_SHARE (j, 0, n) {
      const uint64_t key = (uint64_t)(CW_UNREACHED - distances[j]) << 32 |
                           (uint64_t)(bench->row_of[j] == CW_UNMATCHED) << 16 | j;
      if (!bench->column_done[j] && key > best) best = key;
    }
    best = cw_greatest(best);
    if (best >> 32 == 0) return CW_UNMATCHED;
    const int32_t column = (int32_t)(best & 0xFFFF);
    if (bench->row_of[column] == CW_UNMATCHED) return column;
    if (cw_rank() == 0) bench->column_done[column] = true;
    reached = distances[column];
    row = bench->row_of[column];
  }
}

/* Moves the duals so that the path is tight, and flips the matching along it. */
CW_TEAM void cw_augment(int32_t n, const cw_factor_bench *bench, int32_t row, int32_t column) {
  const int32_t length = bench->column_list[column];
  CW_SHARE (j, 0, n) {
    if (!bench->column_done[j]) continue;
    bench->column_shifts[j] -= length - bench->column_list[j];
    bench->row_shifts[bench->row_of[j]] += length - bench->column_list[j];
  }
  cw_barrier();
  if (cw_rank() == 0) {
    bench->row_shifts[row] += length;
    while (column != CW_UNMATCHED) {
      const int32_t i = bench->row_of[column] = bench->row_list[column];
      const int32_t given_up = bench->column_of[i];
      bench->column_of[i] = column;
      column = given_up;
    }
  }
  cw_barrier();
}

/* False if the matrix is structurally singular. */
CW_TEAM bool cw_match(const cw_pattern *pattern, const cw_factor_bench *bench) {
  cw_start_matching(pattern, bench);
  for (int32_t row = 0; row < pattern->species; row++) {
    if (bench->column_of[row] != CW_UNMATCHED) continue;
    const int32_t column = cw_find_path(pattern, bench, row);
    if (column == CW_UNMATCHED) return false;
    cw_augment(pattern->species, bench, row, column);
  }
  return true;
}

#endif
