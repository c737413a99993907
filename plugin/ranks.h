/* MPIPlusX vectors, without linking MPI. */
#ifndef CELLWISE_PLUGIN_RANKS_H
#define CELLWISE_PLUGIN_RANKS_H

#include "support.h"

/* This rank's part of an MPIPlusX vector; any other vector is its own. */
N_Vector cw_local_vector(N_Vector v);

/* Makes a vector through which the ranks of `y` can talk, or gives NULL if `y` has no ranks. All of
 * them call this together, and free it with N_VDestroy. */
cw_status cw_ranks_open(N_Vector y, N_Vector *ranks);

/* The largest of the ranks' values, which are not negative. A NaN counts as infinite among several
 * ranks, and comes back as NaN. */
double cw_ranks_max(N_Vector ranks, double value);

/* `status`, or an error if any other rank has one, so that all of them take the same path. */
cw_status cw_ranks_agree(N_Vector ranks, cw_status status);

#endif
