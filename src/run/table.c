#include "run/table.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "io/number.h"

cw_status cw_tables_add(cw_tables *tables, const char *source, int64_t rows, int64_t columns,
                        cw_table **table) {
  *table = CW_NEW(&tables->arena, cw_table, 1);
  cw_column *column = CW_NEW(&tables->arena, cw_column, columns);
  CW_TRY(tables->arena.status);
  **table = (cw_table){.source = source, .rows = rows, .column = column};
  cw_table **link = &tables->first;
  while (*link) link = &(*link)->next;
  *link = *table;
  return CW_OK;
}

bool cw_tables_ignore(const cw_tables *tables, const char *name) {
  for (int32_t i = 0; i < tables->ignored; i++)
    if (strcasecmp(tables->ignored_names[i], name) == 0) return true;
  return strncmp(name, "ENV.time_step", 13) == 0; /* MUSICA's, where CVODE picks its own */
}

void cw_tables_note_unused(cw_tables *tables, const char *name) {
  const size_t length = strlen(tables->unused);
  snprintf(tables->unused + length, sizeof tables->unused - length, "%s%.40s", length ? ", " : "",
           name);
}

const char *cw_table_find_gap(const cw_tables *tables, const cw_table *table, int64_t *row) {
  for (int32_t i = 0; i < table->columns && table->cells && !table->times; i++)
    for (*row = 0; *row < table->rows; ++*row)
      if (table->column[i].values[*row] == CW_UNSET)
        return cw_quantity_name(tables->mechanism, &table->column[i].quantity);
  return NULL;
}

static bool same_quantity(cw_quantity a, cw_quantity b) {
  return a.role == b.role && a.index == b.index;
}

cw_status cw_table_add_column(cw_tables *tables, cw_table *table, cw_quantity quantity,
                              double **values) {
  double **place = quantity.role == CW_CELL   ? &table->cells
                   : quantity.role == CW_TIME ? &table->times
                                              : NULL;
  for (int32_t i = 0; i < table->columns && !place; i++) {
    cw_column *column = &table->column[i];
    if (same_quantity(column->quantity, quantity)) place = &column->values;
  }
  if (place && *place)
    return CW_FAIL(CW_ERROR_FILE, "%s is given twice",
                   cw_quantity_name(tables->mechanism, &quantity));
  *values = cw_arena_take(&tables->arena, CW_HOST, table->rows, sizeof(double));
  CW_TRY(tables->arena.status);
  if (place)
    *place = *values;
  else
    table->column[table->columns++] = (cw_column){quantity, *values};
  return CW_OK;
}

static cw_status parse(cw_tables *tables, const cw_input *input) {
  static const char *const netcdf_marks[] = {"CDF\1", "CDF\2", "CDF\5", "\x89HDF"};
  for (size_t i = 0; i < sizeof netcdf_marks / sizeof *netcdf_marks; i++)
    if (cw_input_starts_with(input, netcdf_marks[i])) return cw_tables_parse_netcdf(tables, input);
  return cw_tables_parse_csv(tables, input);
}

cw_status cw_tables_read(cw_tables *tables, const char *path) {
  cw_input input;
  CW_TRY(cw_input_open(path, &input));
  const cw_status status = parse(tables, &input);
  cw_input_close(&input);
  return status;
}

static cw_status set_quantity(cw_tables *tables, cw_quantity quantity, double number,
                              const char *unit) {
  CW_TRY(cw_quantity_set_unit(tables->mechanism, unit, &quantity));
  CW_TRY(cw_quantity_check(tables->mechanism, &quantity, number));
  cw_table *table = NULL;
  double *values = NULL;
  CW_TRY(cw_tables_add(tables, NULL, 1, 1, &table));
  CW_TRY(cw_table_add_column(tables, table, quantity, &values));
  *values = number;
  return CW_OK;
}

cw_status cw_tables_set(cw_tables *tables, const char *name, const char *value) {
  double number = 0;
  const char *unit = cw_parse_real(value, value + strlen(value), &number);
  CW_REQUIRE(unit && isfinite(number) && !strpbrk(unit, ",;"),
             "%s is set to '%s', which is not a number", name, value);
  const char *unit_in_name = NULL;
  const cw_quantity named = cw_quantity_find(tables->mechanism, name, &unit_in_name);
  if (named.role == CW_SPECIES || named.role == CW_CONDITION)
    return set_quantity(tables, named, number, *unit ? unit : unit_in_name);
  cw_mechanism_info info;
  cw_mechanism_describe(tables->mechanism, &info);
  bool matched = false;
  for (int32_t i = CW_TIME_OFFSET + 1; i < info.conditions; i++) {
    if (info.condition[i].kind == CW_CONDITION_FIXED_SPECIES ||
        fnmatch(name, info.condition[i].name, 0) != 0)
      continue;
    CW_TRY(set_quantity(tables, (cw_quantity){CW_CONDITION, i, .scale = 1}, number, unit));
    matched = true;
  }
  CW_REQUIRE(matched, "'%s' is no species or input of the mechanism", name);
  return CW_OK;
}

bool cw_tables_overrule(const cw_tables *tables, const char *name) {
  const char *unit = NULL;
  const cw_quantity named = cw_quantity_find(tables->mechanism, name, &unit);
  for (const cw_table *table = tables->first; table; table = table->next)
    for (int32_t i = 0; i < table->columns && (table->cells || table->times); i++)
      if (same_quantity(table->column[i].quantity, named)) return true;
  return false;
}
