/* The rescue of the cells that the guard flagged: match and scale, factor with pivoting, test for
 * singularity, and at each solve refine until the backward error is at rounding level. */
#ifndef CELLWISE_BATCH_RESCUE_H
#define CELLWISE_BATCH_RESCUE_H

#include "batch/backend.h"
#include "batch/refine.h"

typedef struct {
  cw_solve_bench solve;
  cw_factor_bench factor;
} cw_bench;

CW_TEAM cw_bench cw_bench_of(const cw_lu_job *job, int32_t team, void *fast, int64_t fast_bytes) {
  cw_carver carver = cw_carver_of(job->rescue.bench_memory + team * cw_bench_bytes(&job->pattern),
                                  fast, fast_bytes);
  cw_bench bench;
  cw_carve_bench(&job->pattern, &carver, &bench.solve, &bench.factor);
  return bench;
}

CW_TEAM bool cw_berths_suffice(const cw_lu_job *job) {
  return *job->rescue.count <= job->rescue.berths;
}

CW_TEAM cw_berth cw_berth_of(const cw_lu_job *job, int32_t team, int64_t listed) {
  const int64_t berth = cw_berths_suffice(job) ? listed : team;
  cw_carver carver =
      cw_carver_of(job->rescue.berth_memory + berth * cw_berth_bytes(&job->pattern), NULL, 0);
  return cw_carve_berth(&job->pattern, &carver);
}

/* Fetches the matrix that cw_flag left in place of the factors. False if it is not finite. */
CW_TEAM bool cw_fetch_matrix(const cw_lu_job *job, int64_t cell, const cw_berth *berth,
                             const cw_factor_bench *bench) {
  const cw_pattern *pattern = &job->pattern;
  const double *kept =
      job->factors + (cell - cell % job->tile) * job->stream.length + cell % job->tile;
  bool broken = false;
  CW_SHARE (at, 0, pattern->entries) {
    const int64_t entry = pattern->by_row[at];
    const double value = berth->values[at] = kept[entry * job->tile];
    berth->columns[at] = bench->columns[at] = (uint16_t)pattern->columns[entry];
    broken |= !isfinite(value);
    bench->exponents[at] = (int16_t)(value == 0 || broken ? CW_ZERO_EXPONENT : ilogb(value));
  }
  return !cw_anyone(broken);
}

CW_TEAM void cw_scale_matrix(const cw_pattern *pattern, const cw_berth *berth,
                             const cw_factor_bench *bench) {
  CW_SHARE (i, 0, pattern->species) {
    berth->row_shifts[i] = bench->row_shifts[i];
    berth->column_shifts[i] = bench->column_shifts[i];
  }
  CW_SHARE (at, 0, pattern->entries) {
    const int32_t shift = bench->row_shifts[pattern->rows[pattern->by_row[at]]] +
                          bench->column_shifts[bench->columns[at]];
    berth->values[at] = ldexp(berth->values[at], shift);
  }
}

CW_TEAM cw_cell_status cw_factor_flagged(const cw_lu_job *job, int64_t cell, const cw_berth *berth,
                                         const cw_bench *bench) {
  const cw_pattern *pattern = &job->pattern;
  if (!cw_fetch_matrix(job, cell, berth, &bench->factor)) return CW_CELL_NOT_FINITE;
  if (!cw_match(pattern, &bench->factor)) return CW_CELL_SINGULAR;
  cw_scale_matrix(pattern, berth, &bench->factor);
  for (const int32_t *order = job->order;; order = NULL) {
    double growth = 0;
    const bool factored = cw_factor_pivoted(pattern, order, berth, &bench->factor, &growth);
    if (order && !(growth <= 0x1p16)) continue;
    return factored && cw_is_regular(pattern, berth, &bench->solve) ? CW_CELL_RESCUED
                                                                    : CW_CELL_SINGULAR;
  }
}

/* The shift that centres the scaled b in the range of doubles. */
CW_TEAM int32_t cw_centre_of(int32_t n, const cw_berth *berth, const double *b) {
  const int64_t far = INT64_C(1) << 40;
  int64_t highest = 0;
  int64_t lowest = 0;
  CW_SHARE (i, 0, n) {
    if (b[i] == 0) continue;
    highest = cw_max(highest, far + ilogb(b[i]) + berth->row_shifts[i]);
    lowest = cw_max(lowest, far - ilogb(b[i]) - berth->row_shifts[i]);
  }
  highest = (int64_t)cw_greatest(highest) - far;
  lowest = far - (int64_t)cw_greatest(lowest);
  return (int32_t)cw_max((highest + lowest) / 2, highest - 800);
}

/* `cell` counts within the job's systems. */
CW_TEAM cw_cell_status cw_solve_flagged(const cw_lu_job *job, int64_t cell, const cw_berth *berth,
                                        const cw_solve_bench *bench) {
  const int32_t n = job->pattern.species;
  CW_SHARE (i, 0, n) bench->b[i] = *cw_at(&job->systems.arrays[CW_B], cell, i);
  if (!isfinite(cw_largest_of(n, bench->b))) return CW_CELL_NOT_FINITE;
  const int32_t centre = cw_centre_of(n, berth, bench->b);
  CW_SHARE (i, 0, n) bench->b[i] = ldexp(bench->b[i], berth->row_shifts[i] - centre);
  if (!cw_refine(&job->pattern, berth, bench)) return CW_CELL_SINGULAR;
  CW_SHARE (j, 0, n) bench->x[j] = ldexp(bench->x[j], berth->column_shifts[j] + centre);
  return isfinite(cw_largest_of(n, bench->x)) ? CW_CELL_RESCUED : CW_CELL_NOT_FINITE;
}

/* One team's share of a set-up. `fast` is memory of its own, if it has any. */
CW_TEAM void cw_rescue_setup(const cw_lu_job *job, int32_t team, void *fast, int64_t fast_bytes) {
  const int32_t count = *job->rescue.count;
  if (team == 0 && cw_rank() == 0) job->outcome.signals->flagged = count;
  for (int64_t listed = team; listed < count; listed += job->rescue.teams) {
    const cw_bench bench = cw_bench_of(job, team, fast, fast_bytes);
    const cw_berth berth = cw_berth_of(job, team, listed);
    const int64_t cell = job->rescue.cells[listed];
    const cw_cell_status status = cw_factor_flagged(job, cell, &berth, &bench);
    const cw_outcome verdicts = {job->verdicts, job->outcome.signals, job->outcome.call};
    if (cw_rank() == 0) cw_record(&verdicts, cell, status);
    cw_barrier();
  }
}

/* One team's share of a solve. The cells that failed in set-up are not its concern. */
CW_TEAM void cw_rescue_solve(const cw_lu_job *job, int32_t team, void *fast, int64_t fast_bytes) {
  for (int64_t listed = team; listed < *job->rescue.count; listed += job->rescue.teams) {
    const int64_t stored = job->rescue.cells[listed];
    const int64_t cell = stored - job->first;
    if (cell < 0 || cell >= job->systems.cells || job->verdicts[stored] != CW_CELL_RESCUED)
      continue;
    const cw_bench bench = cw_bench_of(job, team, fast, fast_bytes);
    const cw_berth berth = cw_berth_of(job, team, listed);
    if (!cw_berths_suffice(job)) cw_factor_flagged(job, stored, &berth, &bench);
    const cw_cell_status status = cw_solve_flagged(job, cell, &berth, &bench.solve);
    CW_SHARE (j, 0, job->pattern.species)
      *cw_at(&job->systems.arrays[CW_X], cell, j) = cw_has_failed(status) ? NAN : bench.solve.x[j];
    if (cw_rank() == 0) cw_record(&job->outcome, cell, status);
    cw_barrier();
  }
}

#endif
