/* KLU as a judge and as a baseline, for the driver, the tests and the benchmarks. It shares no
 * arithmetic with the library, and is no part of it.
 *
 * Of `pattern` only species, entries, rows and columns are read. Arrays are in host memory, packed
 * cell by cell. `threads` 0 takes OpenMP's default. */
#ifndef CELLWISE_REFERENCE_REFERENCE_H
#define CELLWISE_REFERENCE_REFERENCE_H

#include "cellwise/plan.h"

CW_BEGIN_API

/* Solves A x = b in each cell as accurately as doubles allow: scaled, pivoted afresh, and refined
 * with double-double residuals. A cell that is singular or not finite gets NaN. */
cw_status cw_reference_solve(const cw_plan_info *pattern, int64_t cells, const double *values,
                             const double *b, int32_t threads, double *x);

/* ||w (x - reference)|| / ||w reference|| in one cell; infinity if either is not finite.
 * `weights` may be NULL. */
double cw_weighted_difference(int32_t species, const double *x, const double *reference,
                              const double *weights);

/* KLU as a model would use it, for timing: default options, one analysis, and each cell with
 * factors of its own. The first set-up calls klu_factor and later ones klu_refactor. */
typedef struct cw_klu cw_klu;

cw_status cw_klu_create(const cw_plan_info *pattern, int64_t cells, int32_t threads, cw_klu **klu);
void cw_klu_destroy(cw_klu *klu);
cw_status cw_klu_setup(cw_klu *klu, const double *values);
/* A cell that KLU found singular gets NaN. `x` may be `b`. */
cw_status cw_klu_solve(cw_klu *klu, const double *b, double *x);

CW_END_API

#endif
