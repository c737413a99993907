/* The peer of the masked product: SuiteSparse:GraphBLAS on all cores. */
#ifndef CELLWISE_BENCH_SPARSE_GRAPHBLAS_H
#define CELLWISE_BENCH_SPARSE_GRAPHBLAS_H

#include "cellwise/masked.h"

CW_BEGIN_API

/* Times one product over plus-pair or plus-times, with a structural mask, and the sum of C. Gives
 * that sum, or NaN if GraphBLAS fails. Copying the matrices is not timed. */
double graphblas_sum(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                     cw_masked_options options, double *seconds);

CW_END_API

#endif
