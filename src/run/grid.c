#include "run/grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chem/constants.h"
#include "core/error.h"
#include "core/numeric.h"
#include "core/order.h"

typedef struct {
  double time;
  int64_t source; /* the place of the row's cell among the grid's numbers; -1 for all cells */
  int64_t row;
} entry;

/* A table's rows in the order of time. Those from `next` to `due` are being applied. */
typedef struct cw_feed {
  const cw_table *table;
  entry *entries;
  int64_t next;
  int64_t due;
} feed;

static int compare_numbers(const void *a, const void *b) {
  const double left = *(const double *)a;
  const double right = *(const double *)b;
  return (left > right) - (left < right);
}

static int compare_entries(const void *a, const void *b) {
  const entry *left = a;
  const entry *right = b;
  if (left->time != right->time) return left->time < right->time ? -1 : 1;
  return (left->source > right->source) - (left->source < right->source);
}

static cw_status collect_numbers(const cw_tables *tables, cw_grid *grid) {
  int64_t count = 0;
  for (const cw_table *table = tables->first; table; table = table->next)
    count += table->cells ? table->rows : 0;
  grid->numbers = CW_NEW(&grid->arena, double, cw_max(count, 1));
  CW_TRY(grid->arena.status);
  count = 0;
  for (const cw_table *table = tables->first; table; table = table->next)
    for (int64_t row = 0; table->cells && row < table->rows; row++)
      grid->numbers[count++] = table->cells[row];
  cw_sort_reals(grid->numbers, count);
  grid->sources = 1;
  for (int64_t i = 1; i < count; i++)
    if (grid->numbers[i] != grid->numbers[i - 1]) grid->numbers[grid->sources++] = grid->numbers[i];
  return CW_OK;
}

static cw_status refuse_repeat(const cw_table *table, int64_t row) {
  char cell[40] = "";
  char time[40] = "";
  if (table->cells) snprintf(cell, sizeof cell, " for cell %.0f", table->cells[row]);
  if (table->times) snprintf(time, sizeof time, " at time %.15g", table->times[row]);
  return CW_FAIL(CW_ERROR_FILE, "%s has two rows%s%s", table->source, cell, time);
}

static cw_status add_feed(cw_grid *grid, const cw_table *table) {
  entry *entries = cw_arena_take(&grid->arena, CW_HOST, table->rows, sizeof(entry));
  CW_TRY(grid->arena.status);
  for (int64_t row = 0; row < table->rows; row++) {
    const double *number = table->cells ? bsearch(&table->cells[row], grid->numbers, grid->sources,
                                                  sizeof(double), compare_numbers)
                                        : NULL;
    entries[row] = (entry){table->times ? table->times[row] : -INFINITY,
                           number ? number - grid->numbers : -1, row};
  }
  qsort(entries, table->rows, sizeof(entry), compare_entries);
  for (int64_t i = 1; i < table->rows; i++)
    if (compare_entries(&entries[i - 1], &entries[i]) == 0)
      return refuse_repeat(table, entries[i].row);
  grid->feed[grid->feeds++] = (feed){.table = table, .entries = entries};
  return CW_OK;
}

/* The more specific a table, the later it is applied, so that its values win. */
static cw_status add_feeds(const cw_tables *tables, cw_grid *grid) {
  int32_t count = 0;
  for (const cw_table *table = tables->first; table; table = table->next) count++;
  grid->feed = CW_NEW(&grid->arena, feed, count);
  CW_TRY(grid->arena.status);
  for (int specificity = 0; specificity < 4; specificity++)
    for (const cw_table *table = tables->first; table; table = table->next)
      if ((table->cells ? 1 : 0) + (table->times ? 2 : 0) == specificity)
        CW_TRY(add_feed(grid, table));
  return CW_OK;
}

cw_status cw_grid_create(const cw_tables *tables, int64_t total, cw_share share, cw_grid *grid) {
  *grid = (cw_grid){.mechanism = tables->mechanism, .share = share};
  const cw_mechanism_info *info = &grid->info;
  cw_mechanism_describe(tables->mechanism, &grid->info);
  CW_TRY(collect_numbers(tables, grid));
  CW_TRY(add_feeds(tables, grid));
  grid->total = total ? total : grid->sources;
  if (grid->total > CW_MAX_CELLS)
    return CW_FAIL(CW_ERROR_LIMIT, "a run can have at most %d cells", CW_MAX_CELLS);
  grid->cells = cw_share_size(share, grid->total);
  grid->y = cw_arena_take(&grid->arena, CW_HOST, grid->cells * info->species, sizeof(double));
  grid->conditions =
      cw_arena_take(&grid->arena, CW_HOST, grid->cells * info->conditions, sizeof(double));
  grid->fates = CW_NEW(&grid->arena, cw_fate, grid->cells);
  CW_TRY(grid->arena.status);
#pragma omp parallel for num_threads(tables->threads) if (grid->cells > 10000)
  for (int64_t cell = 0; cell < grid->cells; cell++) {
    memcpy(grid->y + cell * info->species, info->initial, info->species * sizeof(double));
    for (int32_t i = 0; i < info->conditions; i++)
      grid->conditions[cell * info->conditions + i] =
          info->condition[i].required ? CW_UNSET : info->condition[i].value;
  }
  return CW_OK;
}

void cw_grid_fail(cw_grid *grid, int64_t cell, cw_fate fate) {
  grid->fates[cell] = fate;
  for (int32_t i = 0; i < grid->info.species; i++) grid->y[cell * grid->info.species + i] = NAN;
}

static cw_status set_value(cw_grid *grid, int64_t cell, const cw_quantity *quantity, double given,
                           double time) {
  double *conditions = grid->conditions + cell * grid->info.conditions;
  double value = quantity->scale * given + quantity->shift;
  if (quantity->air_power) {
    if (!(conditions[CW_TEMPERATURE] > 0 && conditions[CW_PRESSURE] > 0))
      return CW_FAIL(CW_ERROR_ARGUMENT,
                     "converting %s to %s needs the temperature and the pressure of cell %" PRId64,
                     cw_quantity_name(grid->mechanism, quantity), grid->info.unit,
                     cw_grid_share_number(grid, cell));
    const double air = 1e-6 * conditions[CW_PRESSURE] / (CW_BOLTZMANN * conditions[CW_TEMPERATURE]);
    value = quantity->air_power > 0 ? value * air : value / air;
  }
  const bool species = quantity->role == CW_SPECIES;
  (species ? grid->y + cell * grid->info.species : conditions)[quantity->index] = value;
  if (!isfinite(value))
    cw_grid_fail(grid, cell,
                 (cw_fate){species ? CW_BAD_SPECIES : CW_BAD_CONDITION, quantity->index, time});
  return CW_OK;
}

/* Sets either the temperature and pressure, or all else. */
static cw_status apply_row(cw_grid *grid, const cw_table *table, const entry *row, bool air,
                           double time) {
  const int64_t step = row->source < 0 ? 1 : grid->sources;
  for (int64_t index = cw_max(row->source, 0); index < grid->total; index += step) {
    if (index % grid->share.step != grid->share.first) continue;
    const int64_t cell = index / grid->share.step;
    for (int32_t i = 0; i < table->columns && !grid->fates[cell].cause; i++) {
      const cw_quantity *quantity = &table->column[i].quantity;
      if (air != (quantity->role == CW_CONDITION && quantity->index <= CW_PRESSURE)) continue;
      const double given = table->column[i].values[row->row];
      if (given != CW_UNSET) CW_TRY(set_value(grid, cell, quantity, given, time));
    }
  }
  return CW_OK;
}

cw_status cw_grid_apply(cw_grid *grid, double time) {
  feed *const end = grid->feed + grid->feeds;
  for (feed *from = grid->feed; from < end; from++)
    while (from->due < from->table->rows && from->entries[from->due].time <= time) from->due++;
  for (int air = 1; air >= 0; air--) /* mixing ratios depend on the air */
    for (const feed *from = grid->feed; from < end; from++)
      for (int64_t i = from->next; i < from->due; i++)
        CW_TRY(apply_row(grid, from->table, &from->entries[i], air, time));
  for (feed *from = grid->feed; from < end; from++) from->next = from->due;
  return CW_OK;
}

double cw_grid_next_change(const cw_grid *grid) {
  double time = INFINITY;
  for (const feed *from = grid->feed; from < grid->feed + grid->feeds; from++)
    if (from->next < from->table->rows) time = fmin(time, from->entries[from->next].time);
  return time;
}

static cw_status name_missing(const cw_grid *grid, int64_t cell) {
  char names[800];
  size_t length = 0;
  int32_t left_out = 0;
  for (int32_t i = 0; i < grid->info.conditions; i++) {
    if (grid->conditions[cell * grid->info.conditions + i] != CW_UNSET) continue;
    if (length + 128 > sizeof names)
      left_out++;
    else
      length += snprintf(names + length, sizeof names - length, "%s%.96s", length ? ", " : "",
                         grid->info.condition[i].name);
  }
  if (left_out) snprintf(names + length, sizeof names - length, " and %d more", left_out);
  return CW_FAIL(CW_ERROR_ARGUMENT,
                 "cell %" PRId64
                 " has no value at the start for %s; give each with --set "
                 "NAME=VALUE or in the conditions",
                 cw_grid_share_number(grid, cell), names);
}

cw_status cw_grid_check_complete(const cw_grid *grid) {
  for (int64_t cell = 0; cell < grid->cells; cell++)
    for (int32_t i = 0; i < grid->info.conditions && !grid->fates[cell].cause; i++)
      if (grid->conditions[cell * grid->info.conditions + i] == CW_UNSET)
        return name_missing(grid, cell);
  return CW_OK;
}

int64_t cw_grid_number(const cw_grid *grid, int64_t index) {
  return grid->total <= grid->sources ? (int64_t)grid->numbers[index] : index;
}

int64_t cw_grid_share_number(const cw_grid *grid, int64_t cell) {
  return cw_grid_number(grid, grid->share.first + cell * grid->share.step);
}

void cw_grid_explain(const cw_grid *grid, cw_fate fate, char *text, size_t bytes) {
  static const char *const words[] = {
      [CW_RUNNING] = "",
      [CW_BAD_SPECIES] = " is missing or not finite",
      [CW_BAD_CONDITION] = " is missing or not finite",
      [CW_BAD_RATES] = "its reaction rates are not finite",
      [CW_STEP_COLLAPSED] =
          "the step shrank to nothing, as when a concentration grows without bound",
      [CW_TOO_MANY_STEPS] = "it needs more steps than --max-steps",
      [CW_NO_CONVERGENCE] = "no step, however short, met the tolerances"};
  const char *name = fate.cause == CW_BAD_SPECIES     ? grid->info.species_names[fate.index]
                     : fate.cause == CW_BAD_CONDITION ? grid->info.condition[fate.index].name
                                                      : "";
  snprintf(text, bytes, "%s%s", name, words[fate.cause]);
}
