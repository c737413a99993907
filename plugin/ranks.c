/* The maximum over ranks is the max norm of an empty MPIPlusX clone whose local part is told what
 * to answer. So the plugin works with whichever MPI the application's SUNDIALS uses. */
#include "ranks.h"

#include <math.h>

/* Resolves in an application that has such vectors. */
N_Vector N_VGetLocalVector_MPIPlusX(N_Vector v) __attribute__((weak));

static _Thread_local double contribution;

static double contribute(N_Vector local) {
  (void)local;
  return contribution;
}

static bool has_ranks(N_Vector v) {
  return N_VGetLocalVector_MPIPlusX && v->ops->nvgetvectorid &&
         N_VGetVectorID(v) == SUNDIALS_NVEC_MPIPLUSX;
}

N_Vector cw_local_vector(N_Vector v) {
  return has_ranks(v) ? N_VGetLocalVector_MPIPlusX(v) : v;
}

cw_status cw_ranks_open(N_Vector y, N_Vector *ranks) {
  *ranks = NULL;
  if (!has_ranks(y)) return CW_OK;
  *ranks = N_VCloneEmpty(y);
  NEED(*ranks);
  cw_local_vector(*ranks)->ops->nvmaxnormlocal = contribute;
  return CW_OK;
}

double cw_ranks_max(N_Vector ranks, double value) {
  if (!ranks) return value;
  contribution = isnan(value) ? INFINITY : value;
  const double largest = N_VMaxNorm(ranks);
  return isinf(largest) ? NAN : largest;
}

cw_status cw_ranks_agree(N_Vector ranks, cw_status status) {
  const cw_status worst = (cw_status)cw_ranks_max(ranks, status);
  if (status != CW_OK || worst == CW_OK) return status;
  return FAIL(worst, "another MPI rank has failed");
}
