/* Lets each cell of a batch run at its own pace p against CVODE's clock s: its time is p s, so that
 * its right-hand side and Jacobian are p times the kinetics'. */
#ifndef CELLWISE_RUN_PACER_H
#define CELLWISE_RUN_PACER_H

#include "core/arena.h"
#include "run/algebra.h"

/* Start with the first three members, and zeros. It takes its memory when paces are first set. */
typedef struct {
  const cw_context *context;
  int64_t cells;
  const cw_mechanism_info *info;

  N_Vector species_paces; /* the paces, repeated for each species */
  double *entry_paces;    /* and for each entry of the Jacobian */
  N_Vector times;
  cw_queue *queue;
  cw_arena arena;
} cw_pacer;

/* `paces` is a host array, and `model` any of CVODE's vectors. */
cw_status cw_pacer_set(cw_pacer *pacer, const double *paces, N_Vector model);
void cw_pacer_free(cw_pacer *pacer);

/* The cells' times, in the back end's memory. */
const double *cw_pacer_times(cw_pacer *pacer, double clock);
void cw_pacer_scale_rhs(cw_pacer *pacer, N_Vector f);
cw_status cw_pacer_scale_jacobian(cw_pacer *pacer, double *entries);

#endif
