/* cuSOLVER's sparse QR, as a peer. */
#ifndef CELLWISE_BENCH_QR_CUSOLVER_H
#define CELLWISE_BENCH_QR_CUSOLVER_H

#include "cellwise/sparse.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Solves a tall system in host memory, with the columns in the order given. It gives NULL, or why
 * it could not. If the analysis or the numeric work exceeds `most_seconds`, the process says so and
 * ends, since neither can be interrupted. */
const char *cusolver_solve(const cw_csr *a, const double *b, double *x, int most_seconds,
                           double *analysis_seconds, double *numeric_seconds);

#ifdef __cplusplus
}
#endif

#endif
