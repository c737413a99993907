/* CG and BiCGStab for one large system A x = b, using the whole GPU or all threads. The options,
 * the stopping rule and the report are those of the batched solver, for a batch of one cell. */
#ifndef CELLWISE_ITERATIVE_H
#define CELLWISE_ITERATIVE_H

#include "cellwise/solver.h"
#include "cellwise/sparse.h"

CW_BEGIN_API

typedef struct cw_iterative cw_iterative;

/* The matrix is square, holds doubles and must outlive the solver. `options` may be NULL. AUTO
 * means BiCGStab, and `device_bytes` plays no part. By default the iterations are limited to twice
 * the rows, but to no less than 1,000 and no more than 100,000. Jacobi takes a zero or absent
 * diagonal entry as 1. One thread at a time may use a solver. */
cw_status cw_iterative_create(const cw_sparse *matrix, const cw_solver_options *options,
                              cw_iterative **solver);
void cw_iterative_destroy(cw_iterative *solver);

/* Solves, and waits for the end. The vectors have `length` packed elements, in host or device
 * memory. A system that cannot be solved is no error of the call: the report says why, and x is
 * NaN. */
cw_status cw_iterative_solve(cw_iterative *solver, const cw_vectors *vectors, int64_t length,
                             cw_cell_report *report);

CW_END_API

#endif
