/* The vector, matrix and linear solver that one CVODE works with: cellwise's, or the baseline's. */
#ifndef CELLWISE_RUN_ALGEBRA_H
#define CELLWISE_RUN_ALGEBRA_H

#include "cellwise/chem.h"
#include "cellwise/sundials.h"

typedef enum { CW_RUN_LU = 0, CW_RUN_BICGSTAB, CW_RUN_KLU } cw_run_solver;

/* What all integrators of a run share. */
typedef struct {
  const cw_mechanism *mechanism;
  cw_mechanism_info info;
  cw_plan *plan; /* NULL for KLU */
  cw_run_solver solver;
  double rtol;
  double atol;
  int64_t max_steps; /* from one output to the next */
} cw_problem;

typedef struct {
  cw_layout layout;
  N_Vector y;
  SUNMatrix jacobian;
  SUNLinearSolver solver;
  /* A vector's numbers, and the place for all of a matrix's. NULL on an error. */
  double *(*numbers)(N_Vector v);
  double *(*entries)(SUNMatrix matrix, const cw_mechanism_info *info);
} cw_algebra;

/* On a failure, these two leave what was made in `algebra`. */
cw_status cw_batch_algebra(const cw_problem *problem, const cw_context *context, int64_t cells,
                           SUNContext sundials, cw_algebra *algebra);
/* One cell in SUNDIALS' serial vector and sparse matrix, solved by KLU. */
cw_status cw_klu_algebra(const cw_mechanism_info *info, SUNContext sundials, cw_algebra *algebra);
void cw_algebra_free(cw_algebra *algebra);

/* The back end's memory that each cell takes in a batch's CVODE and kinetics. */
cw_status cw_batch_bytes_per_cell(const cw_problem *problem, const cw_context *context,
                                  int64_t *bytes);

#endif
