#ifndef CELLWISE_BATCH_SOLVER_H
#define CELLWISE_BATCH_SOLVER_H

#include "batch/engine.h"

struct cw_solver {
  const cw_context *context;
  cw_plan *plan;
  cw_solver_options options; /* with the defaults filled in */
  cw_engine engines[2];      /* the CPU's and the GPU's, each started when first needed */
  cw_engine *engine;         /* of the latest set-up, or NULL if there is none or it failed */
};

#endif
