/* The peer of the masked product: SuiteSparse:GraphBLAS on all cores. */
#ifndef CELLWISE_BENCH_SPARSE_GRAPHBLAS_H
#define CELLWISE_BENCH_SPARSE_GRAPHBLAS_H

#include <stdbool.h>

#include "cellwise/sparse.h"

CW_BEGIN_API

/* Times one count of the triangles in L, whose arrays are in host memory: the sum of C<L> = L L' by
 * dot products, or of C<L> = L L by rows. Gives the count, or -1 if GraphBLAS fails. */
int64_t graphblas_triangles(const cw_csr *edges, bool by_dots, double *seconds);

CW_END_API

#endif
