/* Conditions from NetCDF. A variable's first dimension may be time; its others, flattened, are the
 * cells. Variables with the same use of time and cells share a table. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "run/netcdf_open.h"
#include "run/netcdf_variable.h"
#include "run/table.h"

typedef struct {
  int id;
  char name[NC_MAX_NAME + 1];
  cw_quantity quantity;
  int rank;
  int dimensions[NC_MAX_VAR_DIMS];
} variable;

typedef struct {
  cw_tables *tables;
  const char *path;
  int file;
  int variables;
  int time_dimension; /* or -1 */
  int64_t time_count;
  double *times;
  int64_t cell_count;
  double *cells; /* their numbers; NULL means from 0 */
  int grid_rank; /* of the first variable that spans cells; 0 until then */
  int grid[NC_MAX_VAR_DIMS];
  cw_table *table[2][2]; /* by whether it spans time, and cells */
} reader;

static cw_status read_values(const reader *in, const variable *from, int64_t count,
                             double *values) {
  CW_TRY(cw_netcdf_read_values(in->file, from->id, count, values));
  for (int64_t i = 0; i < count; i++)
    CW_TRY(cw_quantity_check(in->tables->mechanism, &from->quantity, values[i]));
  return CW_OK;
}

static cw_status count_values(const reader *in, int rank, const int *dimensions, int64_t *count) {
  *count = 1;
  for (int i = 0; i < rank; i++) {
    size_t length = 0;
    CW_NETCDF(inq_dimlen(in->file, dimensions[i], &length));
    if (length == 0) return CW_FAIL(CW_ERROR_FILE, "it is empty");
    if (__builtin_mul_overflow(*count, length, count))
      return CW_FAIL(CW_ERROR_FILE, "it is too large");
  }
  return CW_OK;
}

/* Reads the variable that holds the times or the cells' numbers. */
static cw_status read_coordinate(reader *in, const variable *from) {
  if (from->quantity.role != CW_TIME && from->quantity.role != CW_CELL) return CW_OK;
  if (from->quantity.role == CW_TIME && from->rank > 1)
    return CW_FAIL(CW_ERROR_FILE, "it has more than one dimension");
  int64_t count = 0;
  CW_TRY(count_values(in, from->rank, from->dimensions, &count));
  double *values = cw_arena_take(&in->tables->arena, CW_HOST, count, sizeof(double));
  CW_TRY(in->tables->arena.status);
  CW_TRY(read_values(in, from, count, values));
  if (from->quantity.role == CW_CELL) {
    in->cells = values;
    in->cell_count = count;
  } else if (from->rank == 1) {
    for (int64_t i = 0; i < count; i++) values[i] *= from->quantity.scale;
    in->times = values;
    in->time_count = count;
    in->time_dimension = from->dimensions[0];
  }
  return CW_OK;
}

/* All variables must span the same cells in the same order. */
static cw_status check_grid(reader *in, int rank, const int *dimensions) {
  for (int i = 0; i < rank; i++) {
    char name[NC_MAX_NAME + 1];
    CW_NETCDF(inq_dimname(in->file, dimensions[i], name));
    if (dimensions[i] == in->time_dimension || strcasecmp(name, "time") == 0)
      return CW_FAIL(CW_ERROR_FILE,
                     "time must be its first dimension, and a variable 'time' must "
                     "give the times");
  }
  int64_t count = 0;
  CW_TRY(count_values(in, rank, dimensions, &count));
  if (in->grid_rank == 0) {
    in->grid_rank = rank;
    memcpy(in->grid, dimensions, rank * sizeof(int));
    if (!in->cells) in->cell_count = count;
  }
  if (count == in->cell_count && rank == in->grid_rank &&
      memcmp(in->grid, dimensions, rank * sizeof(int)) == 0)
    return CW_OK;
  return CW_FAIL(CW_ERROR_FILE, "its dimensions differ from those of the file's %" PRId64 " cells",
                 in->cell_count);
}

static cw_status start_table(reader *in, bool timed, bool gridded, cw_table **table) {
  const int64_t cells = gridded ? in->cell_count : 1;
  int64_t rows = 0;
  if (__builtin_mul_overflow(cells, timed ? in->time_count : 1, &rows))
    return CW_FAIL(CW_ERROR_FILE, "it is too large");
  CW_TRY(cw_tables_add(in->tables, in->path, rows, in->variables, table));
  double *values = NULL;
  if (timed) {
    CW_TRY(cw_table_add_column(in->tables, *table, (cw_quantity){.role = CW_TIME}, &values));
    for (int64_t row = 0; row < rows; row++) values[row] = in->times[row / cells];
  }
  if (gridded) {
    CW_TRY(cw_table_add_column(in->tables, *table, (cw_quantity){.role = CW_CELL}, &values));
    for (int64_t row = 0; row < rows; row++)
      values[row] = in->cells ? in->cells[row % cells] : (double)(row % cells);
  }
  return CW_OK;
}

static cw_status read_column(reader *in, const variable *from) {
  int dimension = 0;
  if (from->quantity.role == CW_UNKNOWN &&
      cw_netcdf.inq_dimid(in->file, from->name, &dimension) != NC_NOERR)
    cw_tables_note_unused(in->tables, from->name);
  if (from->quantity.role != CW_SPECIES && from->quantity.role != CW_CONDITION) return CW_OK;
  const bool timed = from->rank > 0 && from->dimensions[0] == in->time_dimension;
  const bool gridded = from->rank > timed;
  if (gridded) CW_TRY(check_grid(in, from->rank - timed, from->dimensions + timed));
  cw_table **table = &in->table[timed][gridded];
  if (!*table) CW_TRY(start_table(in, timed, gridded, table));
  double *values = NULL;
  CW_TRY(cw_table_add_column(in->tables, *table, from->quantity, &values));
  return read_values(in, from, (*table)->rows, values);
}

static cw_status visit_variable(reader *in, variable *found,
                                cw_status (*visit)(reader *, const variable *)) {
  CW_NETCDF(inq_var(in->file, found->id, found->name, NULL, &found->rank, found->dimensions, NULL));
  if (cw_tables_ignore(in->tables, found->name)) return CW_OK;
  const char *unit_in_name = NULL;
  char unit[CW_NETCDF_TEXT_BYTES] = "";
  found->quantity = cw_quantity_find(in->tables->mechanism, found->name, &unit_in_name);
  if (found->quantity.role != CW_UNKNOWN)
    CW_TRY(cw_netcdf_read_text(in->file, found->id, "units", unit));
  CW_TRY(
      cw_quantity_set_unit(in->tables->mechanism, *unit ? unit : unit_in_name, &found->quantity));
  return visit(in, found);
}

static cw_status visit_variables(reader *in, cw_status (*visit)(reader *, const variable *)) {
  for (int id = 0; id < in->variables; id++) {
    variable found = {.id = id};
    const cw_status status = visit_variable(in, &found, visit);
    if (status != CW_OK) return CW_FAIL(status, "variable %s: %s", found.name, cw_last_error());
  }
  return CW_OK;
}

static cw_status read_file(reader *in) {
  CW_NETCDF(inq_nvars(in->file, &in->variables));
  CW_TRY(visit_variables(in, read_coordinate));
  CW_TRY(visit_variables(in, read_column));
  if (in->table[0][0] || in->table[0][1] || in->table[1][0] || in->table[1][1]) return CW_OK;
  return CW_FAIL(CW_ERROR_FILE,
                 "no variable is named temperature, pressure, or after a species or "
                 "an input of the mechanism");
}

static cw_status open_and_read(reader *in, const cw_input *input) {
  CW_TRY(cw_netcdf_open(input, &in->tables->arena, &in->file));
  const cw_status status = read_file(in);
  cw_netcdf.close(in->file);
  return status;
}

cw_status cw_tables_parse_netcdf(cw_tables *tables, const cw_input *input) {
  reader in = {.tables = tables, .path = input->name, .time_dimension = -1};
  const cw_status status = open_and_read(&in, input);
  return status == CW_OK ? CW_OK : CW_FAIL(status, "%s: %s", input->name, cw_last_error());
}
