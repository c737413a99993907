/* A mechanism in many boxes, integrated by CVODE in two ways. */
#ifndef CELLWISE_MODELS_BOXES_H
#define CELLWISE_MODELS_BOXES_H

#include <cellwise/cellwise.h>
#include <cellwise/sundials.h>
#include <cvode/cvode.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  const cw_mechanism *mechanism;
  const double *conditions; /* the same in all cells */
  int64_t cells;
  double end, rtol, atol;
} boxes;

typedef struct {
  double seconds; /* in CVode */
  long steps;
} effort;

/* Noon at 298 K and 1 atm, and the mechanism's own values of the other conditions. */
double *default_conditions(const cw_mechanism *mechanism);
/* Cells 0, `every`, 2 `every` and so on of a grid. Cell 0 has the mechanism's initial state; in the
 * others each species has from half to twice as much. Free both with free. */
double *varied_state(const boxes *problem, int64_t every, cw_layout layout);

/* Each takes the concentrations in host memory from time 0 to the end. */
effort integrate_batch(const boxes *problem, const cw_sundials_options *options, double *state);
/* Cell-major. Uses KLU if `options` is NULL. */
effort integrate_sparse(const boxes *problem, const cw_sundials_options *options, double *state);

/* The calls of CVODE, which are the same for both. */
effort run_cvode(const boxes *problem, N_Vector y, SUNMatrix A, SUNLinearSolver solver, CVRhsFn rhs,
                 CVLsJacFn jacobian, void *model);

static inline void require(bool succeeded, const char *what) {
  if (succeeded) return;
  fprintf(stderr, "%s failed. %s\n", what, cw_last_error());
  exit(2);
}

/* cellwise and SUNDIALS both give 0 for success. */
#define CHECK(call) require((call) == 0, #call)

#endif
