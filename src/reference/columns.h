/* A pattern in compressed columns, as KLU takes it, and KLU's analysis of it. */
#ifndef CELLWISE_REFERENCE_COLUMNS_H
#define CELLWISE_REFERENCE_COLUMNS_H

#include <klu.h>

#include "core/arena.h"
#include "reference/reference.h"

typedef struct {
  cw_arena arena;
  int32_t species;
  int32_t entries;
  int32_t *starts;
  int32_t *rows;
  int32_t *sources; /* each entry's place among a cell's values */
  klu_symbolic *analysis;
} cw_columns;

/* Call cw_columns_free even if this fails. */
cw_status cw_columns_create(const cw_plan_info *pattern, cw_columns *columns);
void cw_columns_free(cw_columns *columns);

/* How many threads to use on `cells` cells. */
int32_t cw_reference_threads(int32_t threads, int64_t cells);

#endif
