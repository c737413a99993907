/* Results in general, and as CSV: a row for each time and cell. */
#include "run/results.h"

#include <string.h>

#include "core/numeric.h"
#include "io/number.h"

enum {
  COPIED_CELLS = 64,      /* at a time, so that both rows and columns use whole cache lines */
  ERRAND_VALUES = 1 << 17 /* the fewest that are worth a thread */
};

typedef struct {
  const cw_results *results;
  char time[CW_NUMBER_CHARACTERS];
  size_t time_length;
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
  const int32_t columns = rows->results->columns.count;
  for (int64_t cell = first; cell < last; cell++) {
    memcpy(text, rows->time, rows->time_length);
    text += rows->time_length;
    *text++ = ',';
    text = cw_format_integer(text, cw_grid_number(grid, cell));
    for (int32_t i = 0; i < columns; i++) {
      *text++ = ',';
      text = cw_format_real(text, rows->results->values[cell * columns + i]);
    }
    *text++ = '\n';
  }
  return text;
}

static cw_status write_csv(cw_results *results) {
  if (results->written == 0) {
    fputs("time,cell", results->output.stream);
    for (int32_t i = 0; i < results->columns.count; i++)
      write_heading(results->output.stream,
                    results->grid->info.species_names[results->columns.species[i]]);
    fputc('\n', results->output.stream);
  }
  snapshot rows = {.results = results};
  rows.time_length = cw_format_real(rows.time, results->time) - rows.time;
  const int64_t row_bytes = (results->columns.count + 2) * (CW_NUMBER_CHARACTERS + 1);
  return cw_output_text(results->context, &results->output, results->grid->total, row_bytes,
                        format_rows, &rows);
}

cw_status cw_results_open(cw_results *results, const char *path) {
  results->values = cw_arena_take(&results->arena, CW_HOST, results->grid->total,
                                  results->columns.count * sizeof(double));
  CW_TRY(results->arena.status);
  if (path)
    CW_TRY(cw_output_open(path, &results->output));
  else
    results->output = (cw_output){.stream = stdout, .path = "standard output"};
  if (path && !cw_has_extension(path, ".csv")) return cw_results_start_netcdf(results);
  results->strides = (cw_strides){.cell = results->columns.count, .entry = 1};
  results->write = write_csv;
  return CW_OK;
}

static bool is_large(const cw_results *results) {
  return results->grid->total * results->columns.count >= ERRAND_VALUES;
}

static void copy_values(cw_results *results, const double *y) {
  const cw_grid *grid = results->grid;
  const cw_selection columns = results->columns;
  const cw_strides to = results->strides;
#pragma omp parallel for num_threads(cw_context_threads(results->context)) if (is_large(results))
  for (int64_t first = 0; first < grid->total; first += COPIED_CELLS)
    for (int32_t i = 0; i < columns.count; i++)
      for (int64_t cell = first; cell < cw_min(first + COPIED_CELLS, grid->total); cell++)
        results->values[cell * to.cell + i * to.entry] =
            y[cell * grid->info.species + columns.species[i]];
}

static cw_status write_values(void *data) {
  cw_results *results = data;
  CW_TRY(results->write(results));
  results->written++;
  return CW_OK;
}

/* Rows on standard output must not cross the progress, which may share their terminal. */
cw_status cw_results_write(cw_results *results, double time, const double *y) {
  CW_TRY(cw_errand_wait(&results->writing));
  results->time = time;
  copy_values(results, y);
  return is_large(results) && results->output.stream != stdout
             ? cw_errand_start(&results->writing, write_values, results)
             : write_values(results);
}

cw_status cw_results_close(cw_results *results, cw_status status) {
  const cw_status written = cw_errand_wait(&results->writing);
  if (written != CW_OK) status = written;
  const cw_status finished = results->finish ? results->finish(results) : CW_OK;
  results->finish = NULL;
  cw_arena_free(&results->arena);
  if (status == CW_OK) status = finished;
  return results->output.stream == stdout ? status : cw_output_close(&results->output, status);
}
