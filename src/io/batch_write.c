/* Writing chosen cells of a batch as a folder that `cellwise solve` replays. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/arena.h"
#include "core/numeric.h"
#include "core/strides.h"
#include "io/batch_files.h"
#include "io/npy.h"

enum { WINDOW = 8192 };

typedef struct {
  cw_arena arena;
  cw_plan_info pattern;
  int64_t batch_cells;
  int64_t count;
  const int64_t *cells;
} selection;

/* Reads an array in any space through a window, so that near elements share one copy. */
typedef struct {
  const double *array;
  int64_t size;
  double *buffer; /* NULL for host memory */
  int64_t first;
  int64_t last;
} window;

static cw_status fetch(const cw_context *context, window *seen, int64_t place, double *value) {
  if (seen->buffer && (place < seen->first || place >= seen->last)) {
    seen->first = place;
    seen->last = cw_min(place + WINDOW, seen->size);
    CW_TRY(
        cw_copy(context, seen->buffer, seen->array + place, (seen->last - place) * sizeof *value));
  }
  *value = seen->buffer ? seen->buffer[place - seen->first] : seen->array[place];
  return CW_OK;
}

/* Packs the chosen cells' `length` elements, or ones if `array` is NULL, into host memory. */
static cw_status gather(selection *chosen, const double *array, cw_strides strides, int64_t length,
                        cw_array *packed) {
  strides = cw_full_strides(strides, length);
  CW_REQUIRE(strides.cell >= 0 && strides.entry >= 0, "cw_write_cells: a stride is negative");
  const cw_context *context = chosen->arena.context;
  const int64_t count = chosen->count;
  window seen = {
      .array = array,
      .size = (chosen->batch_cells - 1) * strides.cell + (length - 1) * strides.entry + 1};
  if (cw_locate(context, array) == CW_DEVICE) seen.buffer = CW_NEW(&chosen->arena, double, WINDOW);
  *packed = (cw_array){2, count, length, CW_NEW(&chosen->arena, double, count *length)};
  CW_TRY(chosen->arena.status);
  const bool by_cell = strides.entry <= strides.cell;
  for (int64_t turn = 0; turn < count * length; turn++) {
    const int64_t c = by_cell ? turn / length : turn % count;
    const int64_t k = by_cell ? turn % length : turn / count;
    double *to = &packed->values[c * length + k];
    *to = 1;
    if (array)
      CW_TRY(fetch(context, &seen, chosen->cells[c] * strides.cell + k * strides.entry, to));
  }
  return CW_OK;
}

/* Appends the diagonal entries that the pattern lacks. */
static cw_status complete_diagonal(cw_arena *arena, cw_plan_info *pattern) {
  const int64_t most = (int64_t)pattern->entries + pattern->species;
  int32_t *rows = CW_NEW(arena, int32_t, most);
  int32_t *columns = CW_NEW(arena, int32_t, most);
  bool *present = CW_NEW(arena, bool, pattern->species);
  CW_TRY(arena->status);
  for (int32_t k = 0; k < pattern->entries; k++) {
    rows[k] = pattern->rows[k];
    columns[k] = pattern->columns[k];
    present[rows[k]] |= rows[k] == columns[k];
  }
  for (int32_t i = 0; i < pattern->species; i++) {
    if (present[i]) continue;
    rows[pattern->entries] = i;
    columns[pattern->entries++] = i;
  }
  pattern->rows = rows;
  pattern->columns = columns;
  return CW_OK;
}

/* A = I - gamma J, rounded as the solver rounds it. */
static cw_status form_matrices(selection *chosen, const cw_matrices *matrices, cw_array *a) {
  cw_plan_info *pattern = &chosen->pattern;
  cw_array jacobian;
  cw_array gammas;
  CW_TRY(gather(chosen, matrices->jacobian, matrices->strides, pattern->entries, &jacobian));
  CW_TRY(gather(chosen, matrices->gammas, (cw_strides){0}, 1, &gammas));
  CW_TRY(complete_diagonal(&chosen->arena, pattern));
  *a = (cw_array){2, chosen->count, pattern->entries,
                  CW_NEW(&chosen->arena, double, chosen->count * pattern->entries)};
  CW_TRY(chosen->arena.status);
  for (int64_t c = 0; c < a->rows; c++) {
    const double gamma = matrices->gammas ? gammas.values[c] : matrices->gamma;
    for (int32_t k = 0; k < a->columns; k++) {
      const double term =
          k < jacobian.columns ? -gamma * jacobian.values[c * jacobian.columns + k] : 0;
      a->values[c * a->columns + k] = pattern->rows[k] == pattern->columns[k] ? term + 1 : term;
    }
  }
  return CW_OK;
}

static void write_content(const selection *chosen, const cw_array *arrays, int file, FILE *stream) {
  const cw_plan_info *pattern = &chosen->pattern;
  if (file == BATCH_PATTERN) {
    fprintf(stream, "%%%%MatrixMarket matrix coordinate pattern general\n%d %d %d\n",
            pattern->species, pattern->species, pattern->entries);
    for (int32_t k = 0; k < pattern->entries; k++)
      fprintf(stream, "%d %d\n", pattern->rows[k] + 1, pattern->columns[k] + 1);
  } else if (file == BATCH_CELLS) {
    fputs("cell,original_cell\n", stream);
    for (int64_t c = 0; c < chosen->count; c++)
      fprintf(stream, "%" PRId64 ",%" PRId64 "\n", c, chosen->cells[c]);
  } else {
    cw_write_npy(stream, &arrays[file]);
  }
}

/* No file is put in place until all are written. Arrays of an earlier batch are then removed. */
static cw_status write_folder(selection *chosen, const cw_array *arrays, const char *folder) {
  cw_output *outputs = CW_NEW(&chosen->arena, cw_output, BATCH_FILES);
  CW_TRY(chosen->arena.status);
  const bool created = mkdir(folder, ACCESSPERMS) == 0;
  if (!created && errno != EEXIST)
    return CW_FAIL(CW_ERROR_FILE, "%s: cannot create the folder: %s", folder, strerror(errno));
  cw_status status = CW_OK;
  char path[CW_PATH_BYTES];
  for (int file = 0; file < BATCH_FILES && status == CW_OK; file++) {
    if (file < BATCH_ARRAYS && !arrays[file].values) continue;
    status = batch_path(folder, file, path);
    if (status == CW_OK) status = cw_output_open(path, &outputs[file]);
    if (status != CW_OK) break;
    write_content(chosen, arrays, file, outputs[file].stream);
    status = cw_output_flush(&outputs[file]);
  }
  for (int file = 0; file < BATCH_FILES; file++) {
    if (status == CW_OK && !outputs[file].stream && batch_path(folder, file, path) == CW_OK)
      unlink(path);
    status = cw_output_close(&outputs[file], status);
  }
  if (status != CW_OK && created) rmdir(folder);
  return status;
}

static cw_status write_cells(selection *chosen, const cw_matrices *matrices, cw_vectors vectors,
                             const char *folder) {
  const int32_t species = chosen->pattern.species;
  cw_array arrays[BATCH_ARRAYS] = {0};
  CW_TRY(cw_context_synchronize(chosen->arena.context));
  if (matrices->a)
    CW_TRY(gather(chosen, matrices->a, matrices->strides, chosen->pattern.entries,
                  &arrays[BATCH_VALUES]));
  else
    CW_TRY(form_matrices(chosen, matrices, &arrays[BATCH_VALUES]));
  CW_TRY(gather(chosen, vectors.b, vectors.strides, species, &arrays[BATCH_RHS]));
  if (vectors.weights)
    CW_TRY(gather(chosen, vectors.weights, vectors.strides, species, &arrays[BATCH_WEIGHTS]));
  return write_folder(chosen, arrays, folder);
}

cw_status cw_write_cells(const cw_context *context, const cw_plan *plan,
                         const cw_matrices *matrices, const cw_vectors *vectors, int64_t count,
                         const int64_t *cells, const char *folder) {
  CW_REQUIRE(context && plan && matrices && cells && folder, "cw_write_cells: an argument is NULL");
  CW_REQUIRE(!matrices->a != !matrices->jacobian, "cw_write_cells: give either a or jacobian");
  CW_REQUIRE(count > 0, "cw_write_cells: no cells are chosen");
  for (int64_t c = 0; c < count; c++)
    CW_REQUIRE(cells[c] >= 0 && cells[c] < matrices->cells,
               "cw_write_cells: there is no cell %" PRId64 " in a batch of %" PRId64, cells[c],
               matrices->cells);
  selection chosen = {.arena = {.context = context},
                      .batch_cells = matrices->cells,
                      .count = count,
                      .cells = cells};
  cw_plan_describe(plan, &chosen.pattern);
  const cw_status status =
      write_cells(&chosen, matrices, vectors ? *vectors : (cw_vectors){0}, folder);
  cw_arena_free(&chosen.arena);
  return status;
}
