/* A batch as the back ends see it, and what they say of its cells. Valid as C and as CUDA. */
#ifndef CELLWISE_BATCH_SYSTEMS_H
#define CELLWISE_BATCH_SYSTEMS_H

#include "cellwise/solver.h"
#include "core/numeric.h"

/* `length` values for each cell. An array that a call lacks has no data. */
typedef struct {
  double *data;
  cw_strides strides;
  int32_t length;
  cw_space space;
} cw_view;

enum { CW_VALUES, CW_GAMMAS, CW_B, CW_X, CW_WEIGHTS, CW_ARRAYS };

typedef struct {
  int64_t cells;
  cw_view arrays[CW_ARRAYS];
  double gamma;
  double tolerance;
  double absolute_tolerance;
  bool shifted; /* the values are J's, not A's */
  bool guess;
} cw_systems;

CW_INLINE double *cw_at(const cw_view *view, int64_t cell, int64_t k) {
  return view->data + cell * view->strides.cell + k * view->strides.entry;
}

/* The `count` cells from `first` on. */
CW_INLINE cw_systems cw_part_of(const cw_systems *systems, int64_t first, int64_t count) {
  cw_systems part = *systems;
  part.cells = count;
  for (int a = 0; a < CW_ARRAYS; a++)
    if (part.arrays[a].data) part.arrays[a].data = cw_at(&part.arrays[a], first, 0);
  return part;
}

/* A = factor * values + shift * I, with each step rounded. Cells past the last repeat it. */
CW_INLINE double cw_factor_of(const cw_systems *systems, int64_t cell) {
  const cw_view *gammas = &systems->arrays[CW_GAMMAS];
  return !systems->shifted ? 1
         : gammas->data    ? -*cw_at(gammas, cw_min(cell, systems->cells - 1), 0)
                           : -systems->gamma;
}

CW_INLINE double cw_shift_of(const cw_systems *systems) {
  return systems->shifted ? 1 : 0;
}

/* Host memory that the back end writes, so that the host can learn these without a copy. */
typedef struct {
  int32_t failed_call; /* the latest call in which a cell failed */
  int32_t flagged;     /* the cells that the latest finished set-up had to rescue */
} cw_signals;

typedef struct {
  uint8_t *statuses;
  cw_signals *signals;
  int32_t call;
} cw_outcome;

typedef struct {
  double residual;
  int32_t iterations;
} cw_cell_progress;

CW_INLINE bool cw_has_failed(int status) {
  return status >= CW_CELL_NOT_FINITE;
}

CW_INLINE int cw_status_after_solve(int verdict, bool finite) {
  return verdict == CW_CELL_SOLVED && !finite ? CW_CELL_NOT_FINITE : verdict;
}

CW_INLINE void cw_record(const cw_outcome *outcome, int64_t cell, int status) {
  outcome->statuses[cell] = (uint8_t)status;
  if (cw_has_failed(status)) *(volatile int32_t *)&outcome->signals->failed_call = outcome->call;
}

#endif
