/* SuiteSparseQR, as the oracle and the peer. */
#ifndef CELLWISE_TESTS_QR_SPQR_H
#define CELLWISE_TESTS_QR_SPQR_H

#include <stdbool.h>

#include "cellwise/sparse.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int64_t rank;
  double flops;
  double analysis_seconds;
  double numeric_seconds; /* to factor and solve */
} spqr_outcome;

/* A basic least-squares solution by SPQR's defaults, for arrays in host memory. It reflects b as it
 * goes and keeps no Q, which is its fastest way. */
bool spqr_solve(const cw_csr *a, const double *b, double *x, spqr_outcome *outcome);

/* |A x - b| */
double residual_norm(const cw_csr *a, const double *b, const double *x);

#ifdef __cplusplus
}
#endif

#endif
