/* Conditions as they are read: tables whose columns each hold one species or condition. */
#ifndef CELLWISE_RUN_TABLE_H
#define CELLWISE_RUN_TABLE_H

#include <float.h>

#include "core/arena.h"
#include "io/input.h"
#include "run/quantity.h"

/* An empty field: the value stays as it was. */
#define CW_UNSET (-DBL_MAX)

typedef struct {
  cw_quantity quantity;
  double *values; /* one per row, in the given unit */
} cw_column;

typedef struct cw_table {
  struct cw_table *next;
  const char *source; /* the file; NULL for the command line */
  int64_t rows;
  double *cells; /* each row's cell; NULL if rows concern every cell */
  double *times; /* the second from which each row holds; NULL if from the start */
  int32_t columns;
  cw_column *column;
} cw_table;

/* The tables read so far, in order. Start with the first four members. */
typedef struct {
  const cw_mechanism *mechanism;
  int32_t threads;
  int32_t ignored; /* names to pass over */
  const char *const *ignored_names;
  cw_arena arena;
  cw_table *first;
  char unused[256]; /* some names in the files that mean nothing to the mechanism */
} cw_tables;

/* Appends a table with room for `columns` columns, of which it has none yet. */
cw_status cw_tables_add(cw_tables *tables, const char *source, int64_t rows, int64_t columns,
                        cw_table **table);
bool cw_tables_ignore(const cw_tables *tables, const char *name);
void cw_tables_note_unused(cw_tables *tables, const char *name);
/* The name and row of an empty field in a table without times, or NULL. */
const char *cw_table_find_gap(const cw_tables *tables, const cw_table *table, int64_t *row);

/* Gives the table an uninitialised column, or its cells or times. Refuses a second of a kind. */
cw_status cw_table_add_column(cw_tables *tables, cw_table *table, cw_quantity quantity,
                              double **values);

/* Adds the tables of a CSV or NetCDF file. `path` must outlive them. */
cw_status cw_tables_read(cw_tables *tables, const char *path);
cw_status cw_tables_parse_csv(cw_tables *tables, const cw_input *input);
cw_status cw_tables_parse_netcdf(cw_tables *tables, const cw_input *input);

/* Adds a table that gives all cells one value, such as "2.5e12" or "40 ppb". A `name` with
 * wildcards, such as "TUV_J_*", stands for all the inputs that it matches. */
cw_status cw_tables_set(cw_tables *tables, const char *name, const char *value);
/* Whether values for single cells or times take the place of one set for all. */
bool cw_tables_overrule(const cw_tables *tables, const char *name);

#endif
