/* The analysed pattern. Pure host code that knows no back end. */
#ifndef CELLWISE_PLAN_PLAN_H
#define CELLWISE_PLAN_PLAN_H

#include "cellwise/plan.h"
#include "core/arena.h"
#include "plan/pattern.h"

struct cw_plan {
  int32_t holders; /* changed atomically */
  cw_arena memory;
  cw_pattern pattern;
  int32_t *order;   /* the species eliminated at each step */
  uint64_t *filled; /* the pattern of L + U by species, a row of bits each */
  int32_t factor_entries;
  int64_t products;
};

/* Chooses the pivot order, and finds the fill that it causes. */
cw_status cw_plan_order(cw_plan *plan);

#endif
