/* The cells of a run: their concentrations and conditions, and how the tables change them. */
#ifndef CELLWISE_RUN_GRID_H
#define CELLWISE_RUN_GRID_H

#include "run/table.h"

/* Some of a grid's cells: those at first, first + step, first + 2 step and so on. */
typedef struct {
  int64_t first;
  int64_t step;
} cw_share;

static inline int64_t cw_share_size(cw_share share, int64_t cells) {
  return (cells - share.first + share.step - 1) / share.step;
}

/* Cells of a share, by their places in it. */
typedef struct {
  int64_t *cells;
  int64_t count;
} cw_cell_list;

typedef enum {
  CW_RUNNING = 0,
  CW_BAD_SPECIES,   /* a concentration was given as NaN or infinity */
  CW_BAD_CONDITION, /* a condition was */
  CW_BAD_RATES,
  CW_STEP_COLLAPSED,
  CW_TOO_MANY_STEPS,
  CW_NO_CONVERGENCE
} cw_cause;

/* Why and when a cell's integration ended. Its concentrations are NaN from then on. */
typedef struct {
  cw_cause cause;
  int32_t index; /* of the species or condition to blame */
  double time;
} cw_fate;

typedef struct {
  const cw_mechanism *mechanism;
  cw_mechanism_info info;
  int64_t total;   /* cells of the whole grid */
  int64_t sources; /* cells that the tables describe; the grid repeats them */
  double *numbers; /* theirs, ascending */
  cw_share share;
  int64_t cells; /* of the share, which the next three arrays cover, cell by cell */
  double *y;
  double *conditions;
  cw_fate *fates;
  int32_t feeds;
  struct cw_feed *feed;
  cw_arena arena;
} cw_grid;

/* `total` is 0 for as many cells as the tables describe. The tables must outlive the grid. Free it
 * with cw_arena_free, after a failure too. */
cw_status cw_grid_create(const cw_tables *tables, int64_t total, cw_share share, cw_grid *grid);

/* Applies the rows that hold from `time` or before and have not yet been applied. */
cw_status cw_grid_apply(cw_grid *grid, double time);
/* The time of the next row, or infinity. */
double cw_grid_next_change(const cw_grid *grid);
/* Fails if a cell lacks a condition that the mechanism needs, and names all of those. */
cw_status cw_grid_check_complete(const cw_grid *grid);

void cw_grid_fail(cw_grid *grid, int64_t cell, cw_fate fate);

/* The number by which users know the cell at `index` of the whole grid. */
int64_t cw_grid_number(const cw_grid *grid, int64_t index);
/* The same for a cell of the share. */
int64_t cw_grid_share_number(const cw_grid *grid, int64_t cell);

/* Writes a few words on why a cell failed. */
void cw_grid_explain(const cw_grid *grid, cw_fate fate, char *text, size_t bytes);

#endif
