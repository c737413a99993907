/* A plan is the analysis of the sparsity pattern that all cells share. It never changes, so any
 * number of solvers and threads may use it. */
#ifndef CELLWISE_PLAN_H
#define CELLWISE_PLAN_H

#include <stdint.h>

#include "cellwise/status.h"

CW_BEGIN_API

#define CW_MAX_SPECIES 10000

typedef struct cw_plan cw_plan;

typedef struct {
  int32_t species;
  int32_t entries;     /* values per cell */
  const int32_t *rows; /* each value's row and column, from 0; owned by the plan */
  const int32_t *columns;
  int32_t factor_entries; /* entries of L + U */
  int64_t products;       /* multiply-adds in one factorisation */
} cw_plan_info;

/* Each of these takes one cell's pattern, in host memory, with indices counted from `base` (0 or
 * 1). The entries may come in any order, which is then the order of each cell's values. Diagonal
 * entries may be absent; an entry may not appear twice. The arrays are copied. */
cw_status cw_plan_create_csr(int32_t species, const int32_t *row_starts, const int32_t *columns,
                             int32_t base, cw_plan **plan);
cw_status cw_plan_create_csc(int32_t species, const int32_t *column_starts, const int32_t *rows,
                             int32_t base, cw_plan **plan);
cw_status cw_plan_create_coo(int32_t species, int32_t entries, const int32_t *rows,
                             const int32_t *columns, int32_t base, cw_plan **plan);

/* Takes another hold on the plan, which lasts until one more cw_plan_destroy. */
cw_plan *cw_plan_retain(const cw_plan *plan);
/* Gives up the caller's hold on the plan. Solvers that use it keep it alive. */
void cw_plan_destroy(cw_plan *plan);

void cw_plan_describe(const cw_plan *plan, cw_plan_info *info);

CW_END_API

#endif
