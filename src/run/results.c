/* Results in general, and as CSV: a row for each time and cell. */
#include "run/results.h"

#include <string.h>

#include "io/number.h"

typedef struct {
  const cw_results *results;
  char time[CW_NUMBER_CHARACTERS];
  size_t time_length;
  const double *y;
} snapshot;

/* A name that a spreadsheet would take as a formula gets an apostrophe. */
static void write_heading(FILE *stream, const char *name) {
  const bool quoted = strpbrk(name, ",;\"\r\n") != NULL;
  fputs(quoted ? ",\"" : ",", stream);
  if (strspn(name, "=+-@\t\r") > 0) fputc('\'', stream);
  for (; *name; name++) {
    if (*name == '"') fputc('"', stream);
    fputc(*name, stream);
  }
  if (quoted) fputc('"', stream);
}

static char *format_rows(const void *data, int64_t first, int64_t last, char *text) {
  const snapshot *rows = data;
  const cw_grid *grid = rows->results->grid;
  const cw_selection columns = rows->results->columns;
  for (int64_t cell = first; cell < last; cell++) {
    memcpy(text, rows->time, rows->time_length);
    text += rows->time_length;
    *text++ = ',';
    text = cw_format_integer(text, cw_grid_number(grid, cell));
    for (int32_t i = 0; i < columns.count; i++) {
      *text++ = ',';
      text = cw_format_real(text, rows->y[cell * grid->info.species + columns.species[i]]);
    }
    *text++ = '\n';
  }
  return text;
}

static cw_status write_csv(cw_results *results, double time, const double *y) {
  if (results->written == 0) {
    fputs("time,cell", results->output.stream);
    for (int32_t i = 0; i < results->columns.count; i++)
      write_heading(results->output.stream,
                    results->grid->info.species_names[results->columns.species[i]]);
    fputc('\n', results->output.stream);
  }
  snapshot rows = {.results = results, .y = y};
  rows.time_length = cw_format_real(rows.time, time) - rows.time;
  const int64_t row_bytes = (results->columns.count + 2) * (CW_NUMBER_CHARACTERS + 1);
  return cw_output_text(results->context, &results->output, results->grid->total, row_bytes,
                        format_rows, &rows);
}

cw_status cw_results_open(cw_results *results, const char *path) {
  if (path)
    CW_TRY(cw_output_open(path, &results->output));
  else
    results->output = (cw_output){.stream = stdout, .path = "standard output"};
  if (path && !cw_has_extension(path, ".csv")) return cw_results_start_netcdf(results);
  results->write = write_csv;
  return CW_OK;
}

cw_status cw_results_write(cw_results *results, double time, const double *y) {
  CW_TRY(results->write(results, time, y));
  results->written++;
  return CW_OK;
}

cw_status cw_results_close(cw_results *results, cw_status status) {
  const cw_status finished = results->finish ? results->finish(results) : CW_OK;
  results->finish = NULL;
  cw_arena_free(&results->arena);
  if (status == CW_OK) status = finished;
  return results->output.stream == stdout ? status : cw_output_close(&results->output, status);
}
