/* A schedule and its stages, with the memory to run them and to hold the factors. */
#ifndef CELLWISE_QR_PLAN_H
#define CELLWISE_QR_PLAN_H

#include "core/context.h"
#include "qr/stages.h"

/* What all plans of one matrix share. */
typedef struct {
  const cw_context *context;
  cw_context cpu; /* the same threads, without the GPU */
  cw_qr_tree tree;
  int64_t budget; /* the caller's, or 0 */
  double *values; /* scaled, in the tree's order */
} cw_qr_problem;

/* On a GPU each stage runs in `window`. A job of one stage stays there. The factors of any other go
 * to the host, and the CPU solves with them: that is faster than sending them back. */
typedef struct {
  const cw_qr_problem *problem;
  const cw_context *factoring;
  const cw_context *solving;
  cw_arena arena;
  cw_qr_schedule schedule;
  cw_qr_stages stages;
  int64_t budget;
  int64_t least_bytes;
  char *homes[CW_QR_PARTS]; /* the arrays of the whole job, in host memory */
  char *window;
  cw_qr_system system; /* in the memory of `solving` */
  int32_t capacity;    /* the most vectors that it has room for */
  double *by_row;      /* its vectors, or their twins in host memory */
  double *by_column;
} cw_qr_plan;

/* Plans for the dead columns given. If the budget is too small, a `strict` plan fails, and any
 * other runs on the CPU. Free the plan even if this fails. */
cw_status cw_qr_plan_build(const cw_qr_problem *problem, const uint8_t *dead, bool strict,
                           cw_qr_plan *plan);
void cw_qr_plan_free(cw_qr_plan *plan);

/* The bytes that it holds against the budget. */
int64_t cw_qr_plan_bytes(const cw_qr_plan *plan);

/* Sets system.count to `wanted`, or to as many vectors as it can take at once. */
cw_status cw_qr_plan_reserve(cw_qr_plan *plan, int32_t wanted);

/* Where a part of a stage lies for `context`. */
void *cw_qr_plan_part(const cw_qr_plan *plan, const cw_context *context, const cw_qr_stage *stage,
                      cw_qr_part part);
/* Copies the parts from `first` to `last` between their homes and the window, if there is one. */
cw_status cw_qr_plan_ferry(const cw_qr_plan *plan, const cw_qr_stage *stage, cw_qr_part first,
                           cw_qr_part last);

/* Factors the problem's values, and leaves each column's `live` in its home. */
cw_status cw_qr_run_factor(const cw_qr_plan *plan, cw_qr_cuts cuts);

/* What to do with the plan's vectors, in host memory. */
typedef enum {
  CW_QR_APPLY_Q,         /* by_row = Q by_row */
  CW_QR_APPLY_TRANSPOSE, /* by_row = Q' by_row */
  CW_QR_SUBSTITUTE,      /* by_column = R \ by_row */
  CW_QR_SOLVE,           /* by_column = R \ Q' by_row */
  CW_QR_SOLVE_TRANSPOSE  /* by_row = Q (R' \ by_column) */
} cw_qr_action;

cw_status cw_qr_run_vectors(const cw_qr_plan *plan, cw_qr_action action);

#endif
