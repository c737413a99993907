/* The product of a general sparse matrix and a vector: y = alpha op(A) x + beta y. */
#ifndef CELLWISE_SPMV_H
#define CELLWISE_SPMV_H

#include <stdbool.h>

#include "cellwise/sparse.h"

CW_BEGIN_API

typedef struct cw_spmv cw_spmv;

/* Plans products with a matrix of doubles, which must outlive the plan. With `transpose` they are
 * products with A', of which the plan keeps a copy. One thread at a time may use a plan. */
cw_status cw_spmv_create(const cw_sparse *matrix, bool transpose, cw_spmv **plan);
void cw_spmv_destroy(cw_spmv *plan);

/* x and y lie in host or device memory and do not overlap. With both on the device the call is only
 * queued on the context's stream. If beta is 0, y need hold no numbers; if alpha is 0, nor need x.
 * A back end gives the same bits on every run, with any number of threads. */
cw_status cw_spmv_apply(cw_spmv *plan, double alpha, const double *x, int64_t x_length, double beta,
                        double *y, int64_t y_length);

CW_END_API

#endif
