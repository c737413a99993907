/* Checking the caller's pattern and making a plan of it. */
#include "plan/plan.h"

#include <stdbool.h>
#include <stdlib.h>

#include "core/error.h"
#include "plan/sort.h"

static cw_status check_size(int32_t species, int32_t base) {
  CW_REQUIRE(species >= 1, "a pattern needs at least one species, not %d", species);
  if (species > CW_MAX_SPECIES)
    return CW_FAIL(CW_ERROR_LIMIT, "a cell of %d species is over the limit of %d", species,
                   CW_MAX_SPECIES);
  CW_REQUIRE(base == 0 || base == 1, "indices must count from 0 or 1, not from %d", base);
  return CW_OK;
}

static cw_status check_count(int32_t species, int32_t entries) {
  CW_REQUIRE(entries >= 0 && entries <= species * species,
             "a pattern of %d species cannot have %d entries", species, entries);
  return CW_OK;
}

/* Copies the entries, counted from 0, and appends the absent diagonal ones. */
static cw_status copy_entries(cw_plan *plan, const int32_t *rows, const int32_t *columns,
                              int32_t base) {
  cw_pattern *pattern = &plan->pattern;
  const int32_t n = pattern->species;
  int32_t *row = CW_NEW(&plan->memory, int32_t, pattern->given + n);
  int32_t *column = CW_NEW(&plan->memory, int32_t, pattern->given + n);
  int32_t *diagonal = CW_NEW(&plan->memory, int32_t, n);
  CW_TRY(plan->memory.status);

  for (int32_t i = 0; i < n; i++) diagonal[i] = -1;
  int32_t e = 0;
  for (; e < pattern->given; e++) {
    CW_REQUIRE(rows[e] >= base && rows[e] < n + base && columns[e] >= base && columns[e] < n + base,
               "entry %d of the pattern, (%d, %d), is outside the indices %d to %d", e + base,
               rows[e], columns[e], base, n - 1 + base);
    row[e] = rows[e] - base;
    column[e] = columns[e] - base;
    if (row[e] == column[e]) diagonal[row[e]] = e;
  }
  for (int32_t i = 0; i < n; i++) {
    if (diagonal[i] >= 0) continue;
    row[e] = column[e] = i;
    diagonal[i] = e++;
  }
  pattern->entries = e;
  pattern->rows = row;
  pattern->columns = column;
  pattern->diagonal = diagonal;
  return CW_OK;
}

static cw_status sort_entries(cw_plan *plan, int32_t base) {
  cw_pattern *pattern = &plan->pattern;
  const int32_t *rows = pattern->rows;
  const int32_t *columns = pattern->columns;
  int32_t *starts = CW_NEW(&plan->memory, int32_t, pattern->species + 1);
  int32_t *by_row = CW_NEW(&plan->memory, int32_t, pattern->entries);
  int32_t *by_column = CW_NEW(&plan->memory, int32_t, pattern->entries);
  CW_TRY(plan->memory.status);

  cw_sort_by_key(pattern->entries, NULL, columns, pattern->species, starts, by_column);
  cw_sort_by_key(pattern->entries, by_column, rows, pattern->species, starts, by_row);
  cw_arena_release(&plan->memory, by_column);
  for (int32_t at = 1; at < pattern->entries; at++) {
    const int32_t one = by_row[at - 1];
    const int32_t other = by_row[at];
    CW_REQUIRE(rows[one] != rows[other] || columns[one] != columns[other],
               "the pattern holds (%d, %d) twice, as entries %d and %d", rows[one] + base,
               columns[one] + base, one + base, other + base);
  }
  pattern->row_starts = starts;
  pattern->by_row = by_row;
  return CW_OK;
}

cw_status cw_plan_create_coo(int32_t species, int32_t entries, const int32_t *rows,
                             const int32_t *columns, int32_t base, cw_plan **plan) {
  CW_REQUIRE(plan, "the pointer that is to receive the plan is NULL");
  *plan = NULL;
  CW_TRY(check_size(species, base));
  CW_TRY(check_count(species, entries));
  CW_REQUIRE(entries == 0 || (rows && columns), "the pattern's indices are NULL");
  cw_plan *made = calloc(1, sizeof *made);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a plan");
  made->holders = 1;
  made->pattern = (cw_pattern){.species = species, .given = entries};

  cw_status status = copy_entries(made, rows, columns, base);
  if (status == CW_OK) status = sort_entries(made, base);
  if (status == CW_OK) status = cw_plan_order(made);
  if (status == CW_OK)
    *plan = made;
  else
    cw_plan_destroy(made);
  return status;
}

static cw_status create_compressed(int32_t species, const int32_t *starts, const int32_t *indices,
                                   int32_t base, bool by_rows, cw_plan **plan) {
  const char *line = by_rows ? "row" : "column";
  if (plan) *plan = NULL;
  CW_TRY(check_size(species, base));
  CW_REQUIRE(starts, "the pattern's %s starts are NULL", line);
  CW_REQUIRE(starts[0] == base, "the first %s must start at %d, not %d", line, base, starts[0]);
  for (int32_t i = 0; i < species; i++)
    CW_REQUIRE(starts[i + 1] >= starts[i], "%s %d of the pattern ends before it starts", line,
               i + base);
  const int32_t entries = starts[species] - base;
  CW_TRY(check_count(species, entries));

  cw_arena scratch = {0};
  int32_t *lines = CW_NEW(&scratch, int32_t, entries);
  CW_TRY(scratch.status);
  for (int32_t i = 0; i < species; i++)
    for (int32_t e = starts[i]; e < starts[i + 1]; e++) lines[e - base] = i + base;
  const cw_status status = by_rows
                               ? cw_plan_create_coo(species, entries, lines, indices, base, plan)
                               : cw_plan_create_coo(species, entries, indices, lines, base, plan);
  cw_arena_free(&scratch);
  return status;
}

cw_status cw_plan_create_csr(int32_t species, const int32_t *row_starts, const int32_t *columns,
                             int32_t base, cw_plan **plan) {
  return create_compressed(species, row_starts, columns, base, true, plan);
}

cw_status cw_plan_create_csc(int32_t species, const int32_t *column_starts, const int32_t *rows,
                             int32_t base, cw_plan **plan) {
  return create_compressed(species, column_starts, rows, base, false, plan);
}

cw_plan *cw_plan_retain(const cw_plan *plan) {
  cw_plan *held = (cw_plan *)plan;
  __atomic_fetch_add(&held->holders, 1, __ATOMIC_RELAXED);
  return held;
}

void cw_plan_destroy(cw_plan *plan) {
  if (!plan || __atomic_fetch_sub(&plan->holders, 1, __ATOMIC_ACQ_REL) > 1) return;
  cw_arena_free(&plan->memory);
  free(plan);
}

void cw_plan_describe(const cw_plan *plan, cw_plan_info *info) {
  *info = (cw_plan_info){.species = plan->pattern.species,
                         .entries = plan->pattern.given,
                         .rows = plan->pattern.rows,
                         .columns = plan->pattern.columns,
                         .factor_entries = plan->factor_entries,
                         .products = plan->products};
}
