/* Sparse QR: least squares, minimum-norm solutions and rank. Link with cellwise::qr.
 *
 * The factorisation is B P = Q [R; 0], where B is A, or A' if cw_qr_info says `transposed`. Dense
 * arrays are doubles in C order, one column per vector, and may lie in any space. Every call is
 * complete on return. One thread at a time may use a cw_qr. */
#ifndef CELLWISE_QR_H
#define CELLWISE_QR_H

#include <stdbool.h>
#include <stdint.h>

#include "cellwise/sparse.h"

CW_BEGIN_API

typedef struct cw_qr cw_qr;

/* Which x to give when many have the least residual. If the independent columns are too poorly
 * conditioned for a basic solution to reach that residual, x is the shortest in any case. */
typedef enum {
  CW_QR_AUTO = 0,    /* MINIMUM_NORM if A has fewer rows than columns, else BASIC */
  CW_QR_BASIC,       /* the one that is 0 at each dependent column; B is always A */
  CW_QR_MINIMUM_NORM /* the shortest; B is A' if A has fewer rows than columns */
} cw_qr_solution;

/* All zeros are the defaults. */
typedef struct {
  cw_qr_solution solution;
  /* A column of B is dependent if its distance from the span of the earlier ones is at most this
   * times the largest column norm. 0 takes 20 (rows + columns) times the machine epsilon. */
  double tolerance;
  /* The most bytes of device memory to hold; 0 takes what is free. On the CPU back end it bounds
   * one stage in the same way. */
  int64_t budget;
} cw_qr_options;

typedef struct {
  int32_t rows; /* of B */
  int32_t columns;
  bool transposed;
  int32_t rank;       /* -1 until there is a factorisation */
  cw_backend backend; /* where the fronts are factored */
  int32_t fronts;
  int32_t stages;
  int64_t steps;        /* rounds of work that must follow one another */
  double flops;         /* of one factorisation */
  int64_t factor_bytes; /* of Q and R */
  int64_t least_bytes;  /* the smallest budget that would do */
  int64_t peak_bytes;   /* the most that has been held against the budget */
} cw_qr_info;

/* Analyses the matrix's pattern and takes the memory for its factors. The matrix must outlive the
 * result. `options` may be NULL. If a front and its children exceed the budget, this fails with
 * CW_ERROR_MEMORY and names the bytes needed. */
cw_status cw_qr_analyze(const cw_sparse *matrix, const cw_qr_options *options, cw_qr **qr);
void cw_qr_destroy(cw_qr *qr);

/* Factors the matrix's own values if `values` is NULL, else new ones in cw_sparse_describe's order.
 * They must be finite. */
cw_status cw_qr_factor(cw_qr *qr, const double *values);

/* Minimises |A x - b| for `count` vectors: b is [rows of A, count], x is [columns of A, count]. */
cw_status cw_qr_solve(cw_qr *qr, int32_t count, const double *b, double *x);

/* y = Q x, or Q' x if `transpose`. Both are [rows of B, count], and may be the same array. */
cw_status cw_qr_apply_q(cw_qr *qr, bool transpose, int32_t count, const double *x, double *y);

/* A new matrix, R: upper trapezoidal, with no zero on its diagonal. It has a row for each column
 * that passed the tolerance: `rank` of them, unless they turn out to be nearly dependent together.
 */
cw_status cw_qr_r(const cw_qr *qr, cw_sparse **r);
/* Column j of B P is column permutation[j] of B. The dependent columns come last. */
cw_status cw_qr_permutation(const cw_qr *qr, int32_t *permutation);

void cw_qr_describe(const cw_qr *qr, cw_qr_info *info);

CW_END_API

#endif
