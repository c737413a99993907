/* Chosen species over time, with their spread over the cells, drawn by gnuplot. */
#ifndef CELLWISE_RUN_PLOT_H
#define CELLWISE_RUN_PLOT_H

#include "run/results.h"

#define CW_MAX_PANELS 16

/* Start with the first four members, and zeros. Free it with cw_arena_free. */
typedef struct {
  const char *path; /* ends in .png, .svg or .pdf */
  const cw_grid *grid;
  cw_selection panels;
  int32_t threads;

  int64_t outputs;
  int64_t added;
  int64_t stride; /* long runs are thinned to this many outputs per point */
  int64_t points;
  double *table;   /* per point: the time, then each panel's quantiles */
  double *scratch; /* per panel: a value for each cell */
  cw_arena arena;
} cw_plot;

/* Makes sure that the plot can be drawn, before the run has cost any time. */
cw_status cw_plot_start(cw_plot *plot, int64_t outputs);
/* `y` covers the whole grid. Failed cells are left out. */
void cw_plot_add(cw_plot *plot, double time, const double *y);
cw_status cw_plot_draw(const cw_plot *plot);

#endif
