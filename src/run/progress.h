/* The share of a long run that is done, and the time left, on a stream such as standard error. */
#ifndef CELLWISE_RUN_PROGRESS_H
#define CELLWISE_RUN_PROGRESS_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  FILE *stream; /* NULL shows nothing */
  bool terminal;
  bool shown;
  double total;
  double done;
  double began;
  double next; /* when to show the next line */
} cw_progress;

cw_progress cw_progress_start(FILE *stream, double total);
/* Any thread may call this. */
void cw_progress_add(cw_progress *progress, double work);
/* Takes the line off a terminal. */
void cw_progress_clear(cw_progress *progress);

#endif
