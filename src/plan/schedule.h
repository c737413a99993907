/* List scheduling: deals tasks that depend on each other into steps of independent ones. */
#ifndef CELLWISE_PLAN_SCHEDULE_H
#define CELLWISE_PLAN_SCHEDULE_H

#include "core/arena.h"

enum { CW_NO_TASK = -1, CW_NEEDS = 2 };

/* `needs` has CW_NEEDS items for each task. Each is an earlier task, or CW_NO_TASK. */
typedef struct {
  int32_t tasks;
  const int32_t *needs;
} cw_graph;

typedef struct {
  int32_t steps;
  int32_t *starts; /* where each step starts in `tasks` */
  int32_t *tasks;
} cw_schedule;

/* Each step takes up to `width` ready tasks: those with the longest chains waiting on them. */
cw_status cw_schedule_graph(cw_graph graph, int32_t width, cw_arena *arena, cw_schedule *schedule);

#endif
