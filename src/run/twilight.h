/* Photolysis has a kink at sunrise and at sunset, which CVODE passes only with dozens to hundreds
 * of short steps. Cells at different longitudes would make their group pay for each one's kink.
 *
 * So such a group goes in stages. In a stage each cell goes to its own next kink, or to the end,
 * and its time runs at the pace that gets it there when the others arrive. All then meet their
 * kinks at once, between two stages. */
#ifndef CELLWISE_RUN_TWILIGHT_H
#define CELLWISE_RUN_TWILIGHT_H

#include <stdbool.h>
#include <stdint.h>

/* The arrays have an element per cell. */
typedef struct {
  int64_t cells;
  double *offsets; /* local time less the run's time */
  double *from;    /* the run's time at the start of the stage */
  double *to;      /* and at its end */
  double *paces;   /* the cell's seconds per second of the stage, from 0 to 1 */
} cw_stages;

/* Whether the sun rises or sets between the two times, in a cell with this offset. */
bool cw_has_twilight(double offset, double from, double to);

/* Whether the cells need stages between the two times. If so, it readies the first. */
bool cw_stages_begin(cw_stages *stages, double from, double to);

/* Sets up the next stage on the way to `end`. Returns its length, or 0 once all are there. */
double cw_stages_next(cw_stages *stages, double end);

/* The cells' mean time at `clock` seconds into the stage. */
double cw_stages_mean_time(const cw_stages *stages, double clock);

#endif
