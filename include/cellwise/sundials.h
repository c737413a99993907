/* cellwise in SUNDIALS 6 and 7: a linear solver, a block matrix and a batch vector.
 *
 * A model that gives KLU a block-diagonal SUNSparseMatrix changes one line:
 *
 *   SUNLinearSolver solver = SUNLinSol_Cellwise(y, A, cells, sunctx);
 *
 * With the block matrix and the batch vector as well, the whole step stays on the back end.
 * A constructor that fails returns NULL, and cw_last_error gives the cause. Objects are freed by
 * SUNLinSolFree, SUNMatDestroy and N_VDestroy, in any order, before their cw_context. */
#ifndef CELLWISE_SUNDIALS_H
#define CELLWISE_SUNDIALS_H

#include <stdbool.h>
#include <stdint.h>
#include <sundials/sundials_linearsolver.h>
#include <sundials/sundials_matrix.h>
#include <sundials/sundials_nvector.h>

#include "cellwise/context.h"
#include "cellwise/plan.h"
#include "cellwise/solver.h"
#include "cellwise/vector.h"
#if __has_include("sundials_match.h") /* made by the installation */
#include "sundials_match.h"
#endif

/* The communicator for SUNContext_Create without MPI, in either version. It is not always 0. */
#if SUNDIALS_VERSION_MAJOR >= 7
#define CW_NO_COMM SUN_COMM_NULL
#else
#define CW_NO_COMM NULL
#endif

CW_BEGIN_API

/* The linear solver */

/* All zeros are the defaults. */
typedef struct {
  /* NULL takes the context of a cellwise matrix or vector, or else makes an automatic one. With
   * SUNDIALS' CUDA types, a context given here must have their stream. */
  const cw_context *context;
  cw_solver_options solver;
  cw_layout layout; /* of vectors other than cellwise's, and of a SUNSparseMatrix's rows */
  /* The tolerance of a solve bounds each cell's residual, as after CVodeSetLSNormFactor with
   * sqrt(species). By default it bounds the whole vector's, and each cell gets its share. */
  bool tolerance_is_per_cell;
  /* A solve into a batch vector returns 0 without waiting for the GPU. A cell that fails in it
   * shows only by its NaNs, which reach the right-hand side and fail the Newton iteration. */
  bool asynchronous;
} cw_sundials_options;

/* `A` is a cellwise matrix, a SUNSparseMatrix (CSR or CSC) that couples no cells, or a block-CSR
 * SUNMatrix_cuSparse. `y` is any vector with one host or device array, or an MPIPlusX vector of
 * such; `cells` and `A` are then this rank's. `options` may be NULL. */
SUNLinearSolver SUNLinSol_Cellwise(N_Vector y, SUNMatrix A, int64_t cells, SUNContext sunctx);
SUNLinearSolver SUNLinSol_CellwiseWithOptions(N_Vector y, SUNMatrix A, int64_t cells,
                                              const cw_sundials_options *options,
                                              SUNContext sunctx);

/* Counts the cells that failed in the latest set-up or solve, for which the integrator got a
 * recoverable code. The first `capacity` of them go to `failures`, with the reasons. */
cw_status SUNLinSol_Cellwise_Failures(SUNLinearSolver S, int64_t capacity, cw_cell_report *failures,
                                      int64_t *count);

/* The solver inside, for cw_solver_describe and cw_solver_report. It belongs to `S`, is NULL before
 * the first set-up, and may be replaced by any set-up. */
cw_solver *SUNLinSol_Cellwise_Solver(SUNLinearSolver S);

/* The block matrix */

/* `cells` matrices of zeros in the context's space, with the plan's pattern, which must hold the
 * whole diagonal. The matrix keeps the plan alive. SUNMatZero, SUNMatCopy and SUNMatScaleAddI make
 * no pass over the values. */
SUNMatrix SUNMatrix_Cellwise(const cw_context *context, const cw_plan *plan, int64_t cells,
                             cw_layout layout, SUNContext sunctx);

/* The values, to read or write, in the plan's order and the matrix's layout. The pointer holds
 * until the next call that takes this matrix: ask again in each callback. NULL on an error. */
double *SUNMatrix_Cellwise_Data(SUNMatrix A);
/* The same for a caller that will write every value. It saves the pass that clears them. */
double *SUNMatrix_Cellwise_Overwrite(SUNMatrix A);

/* The batch vector */

/* A vector of `cells` times `species` numbers in the context's space, whose WRMS norm is that of
 * the worst cell. N_VNew leaves them unset; N_VMake uses the caller's array. */
N_Vector N_VNew_Cellwise(const cw_context *context, int64_t cells, int32_t species,
                         cw_layout layout, SUNContext sunctx);
N_Vector N_VMake_Cellwise(const cw_context *context, int64_t cells, int32_t species,
                          cw_layout layout, double *data, SUNContext sunctx);

/* The numbers, to read or write, on the context's stream if they are on a GPU. For a vector from
 * N_VNew or N_VMake the pointer holds for ever. For a clone, such as the vectors that CVODE passes
 * to callbacks, it holds until the next vector operation: ask again each time.
 *
 * This lets clones delay operations and run them in one pass. N_VGetArrayPointer (host) and
 * N_VGetDeviceArrayPointer (device) always give pointers that hold for ever, so after either of
 * them operations on that vector run at once. */
double *N_VCellwise_Data(N_Vector v);

/* The cell in which the WRMS norm of `x` with weights `w` is largest, or the first in which it is
 * NaN; -1 on an error. With CVodeGetEstLocalErrors and CVodeGetErrWeights, this names the cell that
 * limits the step. It takes batch vectors and those with a cw_cell_norm. */
int64_t N_VCellwise_WorstCell(N_Vector x, N_Vector w);

/* The worst cell's norm for other vectors */

typedef struct cw_cell_norm cw_cell_norm;

/* Makes the WRMS norm of `y`, and of vectors cloned from it later, that of the worst cell. So call
 * it before CVodeInit, and destroy `norm` after the integrator. `y` and `cells` are as for the
 * solver; under MPIPlusX the norm spans all ranks. `context` is as in cw_sundials_options. */
cw_status cw_cell_norm_attach(const cw_context *context, N_Vector y, int64_t cells,
                              cw_layout layout, cw_cell_norm **norm);
void cw_cell_norm_destroy(cw_cell_norm *norm);

CW_END_API

#endif
