/* Conditions from delimited text: either a header over rows of numbers, or a list with a name and
 * its value on each line. The mechanism's names show which line is the header, and what separates
 * its fields. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/numeric.h"
#include "run/csv_text.h"
#include "run/table.h"

enum { MOST_TITLE_LINES = 200, ROWS_PER_THREAD = 2000 };

typedef struct {
  cw_line line; /* the header, or a list's first line */
  char separator;
  bool list;
  int64_t known; /* how many of the line's fields the mechanism knows */
} layout;

/* Where one column's numbers go: nowhere if it is ignored, or its heading is unknown. Such a column
 * may hold remarks, but a number in it would be lost. */
typedef struct {
  cw_quantity quantity;
  double *values;
  bool ignored;
  char heading[64];
} destination;

typedef struct {
  cw_tables *tables;
  const char *source;
  char separator;
  int64_t fields;
  destination *to;
  cw_arena scratch;
} reader;

/* Puts the file and line before the message of a failure. */
static cw_status at_line(const reader *in, int64_t number, cw_status status) {
  if (status != CW_ERROR_FILE) return status;
  return CW_FAIL(status, "%s:%" PRId64 ": %s", in->source, number, cw_last_error());
}

static bool is_number(const char *field) {
  double value = 0;
  unsigned marks = 0;
  return cw_read_number(field, &value, &marks);
}

static bool is_known(const cw_tables *tables, const char *name) {
  const char *unit = NULL;
  return strncasecmp(name, "SURF.", 5) == 0 ||
         cw_quantity_find(tables->mechanism, name, &unit).role != CW_UNKNOWN;
}

/* The header is the line with the most known names before the first line of numbers. */
static layout try_separator(const cw_tables *tables, cw_line line, char separator, bool uncomment) {
  layout best = {.separator = separator};
  cw_line first_pair = {0};
  for (int tried = 0; tried < MOST_TITLE_LINES && cw_next_line(&line, uncomment); tried++) {
    char first[CW_FIELD_BYTES];
    char field[CW_FIELD_BYTES];
    cw_line rest = line;
    cw_next_field(&rest, separator, first);
    cw_next_field(&rest, separator, field);
    const bool pair = is_number(field) && !is_number(first);
    if (best.known > 0 && (pair || is_number(first))) break;
    if (pair && uncomment) continue;
    if (pair && !first_pair.begin) first_pair = line;
    if (pair && is_known(tables, first)) return (layout){first_pair, separator, true, 2};
    int64_t known = 0;
    for (rest = line; cw_next_field(&rest, separator, field);) known += is_known(tables, field);
    if (known > 0 && known >= best.known) best = (layout){line, separator, false, known};
  }
  return best;
}

static layout find_layout(const cw_tables *tables, cw_line start, bool uncomment) {
  layout best = {0};
  for (const char *separator = ",;\t| "; *separator; separator++) {
    if (*separator == ' ' && best.known > 0) break; /* or a title's words could be the header */
    const layout tried = try_separator(tables, start, *separator, uncomment);
    if (tried.known > best.known) best = tried;
  }
  return best;
}

/* Adds the column that `heading` names. A unit within the heading comes before `other_unit`. */
static cw_status add_column(reader *in, cw_table *table, const char *heading,
                            const char *other_unit, destination *to) {
  *to = (destination){.ignored = cw_tables_ignore(in->tables, heading)};
  if (to->ignored || !*heading) return CW_OK;
  const char *unit = NULL;
  to->quantity = cw_quantity_find(in->tables->mechanism, heading, &unit);
  if (to->quantity.role == CW_UNKNOWN) {
    snprintf(to->heading, sizeof to->heading, "%.60s", heading);
    cw_tables_note_unused(in->tables, heading);
    return CW_OK;
  }
  CW_TRY(cw_quantity_set_unit(in->tables->mechanism, *unit ? unit : other_unit, &to->quantity));
  return cw_table_add_column(in->tables, table, to->quantity, &to->values);
}

static cw_status read_value(const reader *in, const destination *to, const char *field, int64_t row,
                            unsigned *marks) {
  const cw_mechanism *mechanism = in->tables->mechanism;
  if (!to->values) {
    if (to->ignored || !*field || (*to->heading && !is_number(field))) return CW_OK;
    if (!*to->heading)
      return CW_FAIL(CW_ERROR_FILE, "'%s' stands in a column that has no name", field);
    return CW_FAIL(CW_ERROR_FILE,
                   "'%s' is no species or input of the mechanism; correct it, or pass over it with "
                   "--ignore",
                   to->heading);
  }
  const bool places_row = to->quantity.role == CW_CELL || to->quantity.role == CW_TIME;
  double value = CW_UNSET;
  if (*field || places_row) {
    if (!cw_read_number(field, &value, marks))
      return CW_FAIL(CW_ERROR_FILE, "%s is '%s', which is not a number",
                     cw_quantity_name(mechanism, &to->quantity), field);
    CW_TRY(cw_quantity_check(mechanism, &to->quantity, value));
  }
  to->values[row] = places_row ? value * to->quantity.scale : value;
  return CW_OK;
}

static cw_status read_row(const reader *in, cw_line line, int64_t row, unsigned *marks) {
  static const destination nowhere = {0};
  char field[CW_FIELD_BYTES];
  int64_t count = 0;
  for (; cw_next_field(&line, in->separator, field); count++)
    CW_TRY(read_value(in, count < in->fields ? &in->to[count] : &nowhere, field, row, marks));
  if (count >= in->fields) return CW_OK;
  return CW_FAIL(CW_ERROR_FILE, "the header has %" PRId64 " fields, and this row only %" PRId64,
                 in->fields, count);
}

static cw_status check_marks(const reader *in, unsigned marks) {
  const bool certain = in->separator == ';' || marks & CW_CERTAIN_COMMA;
  if (!(marks & CW_COMMA) || (certain && !(marks & CW_POINT))) return CW_OK;
  return CW_FAIL(CW_ERROR_FILE,
                 "%s: a comma in its numbers could mark decimals or thousands; write them with a "
                 "decimal point and no grouping",
                 in->source);
}

static cw_status read_rows(const reader *in, const cw_line *lines, int64_t rows) {
  int64_t first_bad = rows;
  unsigned marks = 0;
  // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): it is blind to OpenMP
  const int64_t threads = cw_min(in->tables->threads, rows / ROWS_PER_THREAD + 1);
#pragma omp parallel for num_threads(threads) reduction(min : first_bad) reduction(| : marks)
  for (int64_t row = 0; row < rows; row++)
    if (row < first_bad && read_row(in, lines[row], row, &marks) != CW_OK) first_bad = row;
  if (first_bad == rows) return check_marks(in, marks);
  return at_line(in, lines[first_bad].number, read_row(in, lines[first_bad], first_bad, &marks));
}

/* The count of a header's fields, up to the last that is not empty. */
static int64_t count_headings(cw_line header, char separator) {
  char field[CW_FIELD_BYTES];
  int64_t headings = 0;
  for (int64_t count = 1; cw_next_field(&header, separator, field); count++)
    if (*field) headings = count;
  return headings;
}

/* The line under the header gives units if it holds no number. */
static cw_line find_units(cw_line line, char separator) {
  if (!cw_next_line(&line, false)) return (cw_line){0};
  char field[CW_FIELD_BYTES];
  for (cw_line rest = line; cw_next_field(&rest, separator, field);)
    if (is_number(field)) return (cw_line){0};
  return line;
}

/* Lists the rows under `line`, and stops at one too short to be whole, which bounds the memory. */
static cw_line *list_rows(reader *in, cw_line line, int64_t *rows) {
  cw_line *lines = NULL;
  for (int64_t room = *rows = 0; cw_next_line(&line, false);) {
    if (*rows == room)
      lines = cw_arena_resize(&in->scratch, lines, room = 2 * room + 64, sizeof line);
    if (!lines) break;
    lines[(*rows)++] = line;
    if (line.end - line.begin < in->fields - 1) break;
  }
  return lines;
}

static cw_status read_table(reader *in, cw_line header) {
  cw_line units = find_units(header, in->separator);
  in->fields = count_headings(header, in->separator);
  in->to = CW_NEW(&in->scratch, destination, in->fields);
  int64_t rows = 0;
  const cw_line *lines = list_rows(in, units.begin ? units : header, &rows);
  CW_TRY(in->scratch.status);
  cw_table *table = NULL;
  CW_TRY(cw_tables_add(in->tables, in->source, rows, in->fields, &table));
  for (int64_t i = 0; i < in->fields; i++) {
    char heading[CW_FIELD_BYTES];
    char unit[CW_FIELD_BYTES];
    cw_next_field(&header, in->separator, heading);
    cw_next_field(&units, in->separator, unit);
    CW_TRY(at_line(in, header.number, add_column(in, table, heading, unit, &in->to[i])));
  }
  if (rows == 0)
    return CW_FAIL(CW_ERROR_FILE, "%s: no row of numbers follows the header", in->source);
  CW_TRY(read_rows(in, lines, rows));
  if (table->cells || table->times) return CW_OK;
  double *cells = NULL;
  CW_TRY(cw_table_add_column(in->tables, table, (cw_quantity){.role = CW_CELL}, &cells));
  for (int64_t row = 0; row < rows; row++) cells[row] = (double)row;
  return CW_OK;
}

static cw_status read_pair(reader *in, cw_table *table, const char *name, const char *value,
                           const char *unit, unsigned *marks) {
  destination to;
  CW_TRY(add_column(in, table, name, unit, &to));
  return read_value(in, &to, value, 0, marks);
}

/* name, value and perhaps a unit; or MUSICA's surface reaction, with a radius and a number. */
static cw_status read_list_line(reader *in, cw_table *table, cw_line line, unsigned *marks) {
  char name[CW_FIELD_BYTES];
  char value[CW_FIELD_BYTES];
  char third[CW_FIELD_BYTES];
  cw_next_field(&line, in->separator, name);
  cw_next_field(&line, in->separator, value);
  cw_next_field(&line, in->separator, third);
  if (cw_tables_ignore(in->tables, name)) return CW_OK;
  const bool surface = strncasecmp(name, "SURF.", 5) == 0 && is_number(third);
  if (!*value || (is_number(third) && !surface) || count_headings(line, in->separator) > 0)
    return CW_FAIL(CW_ERROR_FILE, "expected a name, one value and perhaps a unit");
  if (!surface) return read_pair(in, table, name, value, third, marks);
  char full[2 * CW_FIELD_BYTES];
  snprintf(full, sizeof full, "%s.effective radius [m]", name);
  CW_TRY(read_pair(in, table, full, value, "", marks));
  snprintf(full, sizeof full, "%s.particle number concentration [# m-3]", name);
  return read_pair(in, table, full, third, "", marks);
}

static cw_status read_list(reader *in, cw_line line) {
  cw_mechanism_info info;
  cw_mechanism_describe(in->tables->mechanism, &info);
  cw_table *table = NULL;
  CW_TRY(cw_tables_add(in->tables, in->source, 1, info.species + info.conditions, &table));
  unsigned marks = 0;
  do {
    CW_TRY(at_line(in, line.number, read_list_line(in, table, line, &marks)));
  } while (cw_next_line(&line, false));
  return check_marks(in, marks);
}

cw_status cw_tables_parse_csv(cw_tables *tables, const cw_input *input) {
  const char *source = input->name;
  if (input->size == 0) return CW_FAIL(CW_ERROR_FILE, "%s: the file is empty", source);
  if (memchr(input->bytes, 0, input->size))
    return cw_input_unknown(input, "CSV in UTF-8 or NetCDF");
  const char *text = input->bytes + (cw_input_starts_with(input, "\xEF\xBB\xBF") ? 3 : 0);
  const cw_line start = {text, text, input->bytes + input->size, 0};
  layout found = find_layout(tables, start, false);
  if (found.known == 0) found = find_layout(tables, start, true); /* as numpy.savetxt writes it */
  if (found.known == 0)
    return CW_FAIL(CW_ERROR_FILE,
                   "%s has no header that names cell, time, temperature, pressure, a species or an "
                   "input of the mechanism",
                   source);
  reader in = {.tables = tables, .source = source, .separator = found.separator};
  const cw_status status = found.list ? read_list(&in, found.line) : read_table(&in, found.line);
  cw_arena_free(&in.scratch);
  return status;
}
