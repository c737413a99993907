/* The batched solver: A x = b in every cell of a batch.
 *
 *   cw_solver_create(context, plan, NULL, &solver);
 *   cw_solver_setup(solver, &(cw_matrices){.cells = cells, .jacobian = j, .gamma = gamma});
 *   cw_solver_solve(solver, &(cw_vectors){.b = b, .x = x});
 *   cw_solver_failures(solver, 0, NULL, &failed);
 *
 * Arrays may lie in host or device memory. A call on device arrays is queued on the context's
 * stream and returns at once; a call on host arrays is done with them when it returns. One thread
 * at a time may use a solver. */
#ifndef CELLWISE_SOLVER_H
#define CELLWISE_SOLVER_H

#include <stdbool.h>
#include <stdint.h>

#include "cellwise/context.h"
#include "cellwise/plan.h"

CW_BEGIN_API

#define CW_MAX_CELLS 2000000000         /* in one batch */
#define CW_MAX_FACTOR_ENTRIES (1 << 25) /* of L + U in one cell, for the LU method */

typedef struct cw_solver cw_solver;

typedef enum { CW_METHOD_AUTO = 0, CW_METHOD_LU, CW_METHOD_BICGSTAB, CW_METHOD_CG } cw_method;

typedef enum { CW_PRECONDITIONER_JACOBI = 0, CW_PRECONDITIONER_NONE } cw_preconditioner;

/* All zeros are the defaults. */
typedef struct {
  cw_method method;
  cw_preconditioner preconditioner;
  int32_t max_iterations; /* per cell and solve; 0 means max(1000, 2 * species) */
  int64_t device_bytes;   /* the most device memory to use; 0 means what is free */
} cw_solver_options;

/* Element k of cell c lies at c * cell + k * entry. An entry of 0 means 1, and both zero means
 * packed cell by cell; {.cell = 1, .entry = cells} is species-major. */
typedef struct {
  int64_t cell;
  int64_t entry;
} cw_strides;

/* The matrices of a batch. Give either `a`, or `jacobian` for A = I - gamma J. */
typedef struct {
  int64_t cells;
  const double *a;
  const double *jacobian;
  double gamma;
  const double *gammas; /* one per cell, in place of `gamma`; may be NULL */
  cw_strides strides;
} cw_matrices;

/* The vectors of one solve. `x` may be `b`. The members after `strides` concern the iterative
 * methods only: with W the weights, D the diagonal of A and r = b - A x, a cell has converged when
 * ||W r|| and ||W D^-1 r|| are each within `tolerance` of their values for b, or below
 * `absolute_tolerance`. If both tolerances are 0, the relative one is 1e-10. */
typedef struct {
  const double *b;
  double *x;
  cw_strides strides;
  const double *weights; /* positive; NULL means ones */
  double tolerance;
  double absolute_tolerance;
  bool guess; /* start from x, not from zero */
} cw_vectors;

/* What became of one cell. From CW_CELL_NOT_FINITE on it has failed, and its x is NaN. */
typedef enum {
  CW_CELL_SOLVED = 0,
  CW_CELL_RESCUED,         /* solved, by the pivoted method: the fixed order was unsafe */
  CW_CELL_NOT_FINITE,      /* NaN or infinity in the input or the answer */
  CW_CELL_SINGULAR,        /* singular to working precision */
  CW_CELL_ITERATION_LIMIT, /* not converged after max_iterations */
  CW_CELL_BREAKDOWN,       /* the iteration cannot go on, as with CG on an indefinite matrix */
  CW_CELL_STAGNATED        /* rounding keeps the residual above the tolerance */
} cw_cell_status;

typedef struct {
  int64_t cell;
  cw_cell_status status;
  int32_t iterations; /* 0 for LU */
  double residual;    /* ||W r||; 0 for LU */
} cw_cell_report;

typedef struct {
  cw_method method;   /* never AUTO */
  cw_backend backend; /* AUTO until the first set-up has chosen */
  int64_t cells;      /* of the latest set-up */
  int64_t bytes;      /* held in the back end's memory */
} cw_solver_info;

/* `options` may be NULL. */
cw_status cw_solver_create(const cw_context *context, const cw_plan *plan,
                           const cw_solver_options *options, cw_solver **solver);
void cw_solver_destroy(cw_solver *solver);

/* Takes new matrices. LU factors them and keeps no pointer; the iterative methods borrow the
 * values and `gammas` until the next set-up. Allocates only when the batch, or the number of
 * rescued cells, is larger than before. */
cw_status cw_solver_setup(cw_solver *solver, const cw_matrices *matrices);

/* Solves with the latest matrices. */
cw_status cw_solver_solve(cw_solver *solver, const cw_vectors *vectors);

/* Waits for the latest set-up or solve and counts the cells that have failed. The first `capacity`
 * of them go to `failures`, in order. Costs no pass over the cells when none has failed. */
cw_status cw_solver_failures(cw_solver *solver, int64_t capacity, cw_cell_report *failures,
                             int64_t *count);

/* Waits likewise, and reports on the `count` cells from `first` on, into host memory. */
cw_status cw_solver_report(cw_solver *solver, int64_t first, int64_t count,
                           cw_cell_report *reports);

/* The back end's memory that a batch of `cells` would take, beyond the caller's arrays and the
 * rescued cells. Allocates none of it. */
cw_status cw_solver_memory(cw_solver *solver, int64_t cells, int64_t *bytes);

void cw_solver_describe(const cw_solver *solver, cw_solver_info *info);

/* "auto", "lu", "bicgstab" or "cg". */
const char *cw_method_name(cw_method method);
/* A few words, such as "singular". */
const char *cw_cell_status_name(cw_cell_status status);

CW_END_API

#endif
