/* One cell's sparsity pattern, as both back ends read it. */
#ifndef CELLWISE_PLAN_PATTERN_H
#define CELLWISE_PLAN_PATTERN_H

#include <stdint.h>

/* Entries are numbered in the caller's order. The diagonal entries that the caller left out follow
 * the given ones, so every species has one. */
typedef struct {
  int32_t species;
  int32_t given;
  int32_t entries;
  const int32_t *rows;       /* of each entry */
  const int32_t *columns;    /* of each entry */
  const int32_t *diagonal;   /* the entry on each species' diagonal */
  const int32_t *row_starts; /* where each row starts in `by_row` */
  const int32_t *by_row;     /* the entries, sorted by row and then column */
} cw_pattern;

#endif
