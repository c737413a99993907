/* Iterative refinement of a rescued cell, with residuals in twice the precision. It gives the
 * solution, and also tells whether the matrix is singular to working precision. */
#ifndef CELLWISE_BATCH_REFINE_H
#define CELLWISE_BATCH_REFINE_H

#include "batch/pivoted.h"

enum { CW_MOST_REFINEMENTS = 16, CW_MOST_PROBES = 8, CW_ROW_BATCH = 12 };

/* high + low += value, losing nothing that low can hold. */
CW_TEAM void cw_add_exactly(double *high, double *low, double value) {
  const double sum = *high + value;
  const double part = sum - *high;
  *low += (*high - (sum - part)) + (value - part);
  *high = sum;
}

/* residual = b - A x, with each entry of A shaken by `shake` of itself. Tells whether every row has
 * |residual| <= 2^-52 (|b| + |A| |x|) + slack. */
CW_TEAM bool cw_find_residual(const cw_pattern *pattern, const cw_berth *berth,
                              const cw_solve_bench *bench, double shake, uint32_t seed,
                              double slack) {
  bool large = false;
  CW_SHARE (i, 0, pattern->species) {
    double high = bench->b[i];
    double low = 0;
    double size = fabs(high);
    const int32_t end = pattern->row_starts[i + 1];
    for (int32_t first = pattern->row_starts[i]; first < end; first += CW_AT_ONCE(CW_ROW_BATCH)) {
      double values[CW_ROW_BATCH];
      int32_t columns[CW_ROW_BATCH];
      CW_EACH_IN_BATCH (k, CW_ROW_BATCH) {
        values[k] = first + k < end ? berth->values[first + k] : 0;
        columns[k] = first + k < end ? berth->columns[first + k] : 0;
      }
      CW_EACH_IN_BATCH (k, CW_ROW_BATCH) {
        if (first + k >= end) break;
        const double a = -values[k];
        const double x = bench->x[columns[k]];
        const double product = a * x;
        cw_add_exactly(&high, &low, product);
        low += fma(a, bench->x_low[columns[k]], fma(a, x, -product));
        if (shake != 0) low = fma(shake * cw_noise(seed + first + k), product, low);
        size += fabs(product);
      }
    }
    bench->residual[i] = high + low;
    large |= !(fabs(high + low) <= 0x1p-52 * size + slack);
  }
  return !cw_anyone(large);
}

CW_TEAM double cw_largest_of(int32_t n, const double *values) {
  uint64_t largest = 0;
  CW_SHARE (i, 0, n)
    if (cw_size_bits(values[i]) > largest) largest = cw_size_bits(values[i]);
  return cw_from_bits(cw_greatest(largest));
}

/* x += (LU)^-1 residual. Gives the size of x. */
CW_TEAM double cw_correct(int32_t n, const cw_berth *berth, const cw_solve_bench *bench) {
  cw_substitute(n, berth, bench->residual, bench->correction);
  CW_SHARE (j, 0, n) {
    double high = bench->x[j];
    double low = bench->x_low[j];
    cw_add_exactly(&high, &low, bench->correction[j]);
    bench->x_low[j] = 0;
    cw_add_exactly(&high, &bench->x_low[j], low);
    bench->x[j] = high;
  }
  return cw_largest_of(n, bench->x);
}

/* Refines a random x towards the solution of A x = 0, with A shaken by 2^-47 anew each time. x dies
 * away just if the spectral radius of |A^-1| |A| is under about 10^13, whatever the scaling. */
CW_TEAM bool cw_is_regular(const cw_pattern *pattern, const cw_berth *berth,
                           const cw_solve_bench *bench) {
  const int32_t n = pattern->species;
  CW_SHARE (j, 0, n) bench->x[j] = cw_noise(~j), bench->x_low[j] = bench->b[j] = 0;
  cw_barrier();
  for (uint32_t probe = 0; probe < CW_MOST_PROBES; probe++) {
    cw_find_residual(pattern, berth, bench, 0x1p-47, probe * pattern->entries, 0);
    if (cw_correct(n, berth, bench) < 0x1p-36) return true;
  }
  return false;
}

/* Solves for the bench's b, until x has settled and its backward error is at rounding level in
 * every row. A row whose terms should all be zero cannot get there, so the last round has slack. */
CW_TEAM bool cw_refine(const cw_pattern *pattern, const cw_berth *berth,
                       const cw_solve_bench *bench) {
  const int32_t n = pattern->species;
  CW_SHARE (i, 0, n) bench->residual[i] = bench->b[i], bench->x[i] = bench->x_low[i] = 0;
  cw_barrier();
  for (int round = 1; round <= CW_MOST_REFINEMENTS; round++) {
    const double size = cw_correct(n, berth, bench);
    const bool settled = cw_largest_of(n, bench->correction) <= 0x1p-42 * size;
    const double slack = round == CW_MOST_REFINEMENTS ? 0x1p-120 * size : 0;
    if (cw_find_residual(pattern, berth, bench, 0, 0, slack) && settled) return true;
  }
  return false;
}

#endif
