/* What `auto` picks, and the estimates of time behind it. */
#ifndef CELLWISE_BATCH_CHOICE_H
#define CELLWISE_BATCH_CHOICE_H

#include "batch/systems.h"

/* A set-up and the solves that follow it. */
typedef struct {
  const cw_plan *plan;
  cw_method method;
  int64_t cells;
  int32_t solves;
} cw_round;

/* Rough seconds, with the arrays in host memory on the CPU, and in `space` on the GPU. */
double cw_cpu_seconds(cw_round round, int32_t threads);
double cw_gpu_seconds(cw_round round, cw_space space, int32_t threads);

cw_method cw_choose_method(const cw_plan *plan);

/* The back end on which a set-up and its solves should take least time. */
cw_backend cw_choose_backend(const cw_context *context, const cw_plan *plan, cw_method method,
                             const cw_systems *systems);

#endif
