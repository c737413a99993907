/* Reading a batch folder. Arrays of native doubles are used where they are mapped, with no copy. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/arena.h"
#include "core/numeric.h"
#include "io/batch_files.h"
#include "io/market.h"
#include "io/npy.h"

typedef struct cw_batch_storage {
  char paths[BATCH_FILES][CW_PATH_BYTES];
  cw_input inputs[BATCH_FILES];
  cw_npy arrays[BATCH_ARRAYS];
  cw_array converted[BATCH_ARRAYS];
  cw_triplets pattern;
  cw_arena arena;
} storage;

static cw_status open_files(const char *folder, storage *held) {
  struct stat found;
  if (stat(folder, &found) != 0 || !S_ISDIR(found.st_mode))
    return CW_FAIL(CW_ERROR_FILE, "%s: there is no such folder", folder);
  CW_TRY(batch_path(folder, BATCH_PATTERN, held->paths[BATCH_PATTERN]));
  CW_TRY(cw_input_open(held->paths[BATCH_PATTERN], &held->inputs[BATCH_PATTERN]));
  for (int file = 0; file < BATCH_ARRAYS; file++) {
    CW_TRY(batch_path(folder, file, held->paths[file]));
    if ((file == BATCH_WEIGHTS || file == BATCH_SOLUTION) && lstat(held->paths[file], &found) != 0)
      continue;
    CW_TRY(cw_input_open(held->paths[file], &held->inputs[file]));
    CW_TRY(cw_parse_npy(&held->inputs[file], &held->arrays[file]));
  }
  return CW_OK;
}

static cw_status read_pattern(const cw_context *context, storage *held) {
  const cw_input *input = &held->inputs[BATCH_PATTERN];
  const cw_market_header *header = &held->pattern.header;
  CW_TRY(cw_parse_triplets(context, input, &held->pattern));
  if (header->rows != header->columns || header->rows == 0)
    return CW_BAD_FILE(input, "the pattern must be square and not empty, but it is %d by %d",
                       header->rows, header->columns);
  if (header->rows > CW_MAX_SPECIES || held->pattern.entries > INT32_MAX)
    return CW_FAIL(CW_ERROR_LIMIT, "%s: the pattern is too large; the limit is %d species",
                   input->name, CW_MAX_SPECIES);
  return CW_OK;
}

/* A plain vector counts as one cell. */
static cw_array as_cells(cw_array shape) {
  return shape.dimensions == 2 ? shape : (cw_array){.rows = 1, .columns = shape.rows};
}

static cw_status check_shapes(const storage *held, int64_t cells) {
  const cw_market_header *header = &held->pattern.header;
  for (int file = 0; file < BATCH_ARRAYS; file++) {
    const cw_input *input = &held->inputs[file];
    const cw_array shape = as_cells(held->arrays[file].shape);
    const int64_t columns = file == BATCH_VALUES ? header->stored : header->rows;
    if (!input->bytes || (shape.rows == cells && shape.columns == columns)) continue;
    if (shape.columns == columns)
      return CW_BAD_FILE(input, "it has %" PRId64 " cells, but values.npy has %" PRId64, shape.rows,
                         cells);
    const bool whole = file == BATCH_VALUES && shape.columns == held->pattern.entries;
    return CW_BAD_FILE(
        input,
        "its shape is [%" PRId64 ", %" PRId64
        "], but the %s of pattern.mtx call for [cells, %" PRId64 "]%s",
        shape.rows, shape.columns, file == BATCH_VALUES ? "entries" : "species", columns,
        whole ? "; the pattern is saved as one triangle, so save it as \"general\"" : "");
  }
  return cells > 0 ? CW_OK : CW_BAD_FILE(&held->inputs[BATCH_VALUES], "%s", "it has no cells");
}

static cw_status load_array(const cw_context *context, storage *held, int file,
                            const double **values) {
  if (!held->inputs[file].bytes) return CW_OK;
  *values = cw_npy_in_place(&held->arrays[file]);
  if (*values) return CW_OK;
  CW_TRY(cw_npy_convert(context, &held->arrays[file], &held->converted[file]));
  cw_input_close(&held->inputs[file]);
  *values = held->converted[file].values;
  return CW_OK;
}

static cw_status check_weights(const cw_context *context, const cw_batch_folder *batch) {
  const int64_t count = batch->weights ? batch->cells * batch->species : 0;
  int64_t first = count;
#pragma omp parallel for num_threads(cw_io_threads(context, 8 * count)) reduction(min : first)
  for (int64_t k = 0; k < count; k++)
    if (batch->weights[k] <= 0) first = cw_min(first, k);
  if (first == count) return CW_OK;
  return CW_FAIL(CW_ERROR_FILE,
                 "%s: weights must be positive, but that of cell %" PRId64 ", species %" PRId64
                 " is %g",
                 batch->storage->paths[BATCH_WEIGHTS], first / batch->species,
                 first % batch->species, batch->weights[first]);
}

/* Drops the repeats of an entry from the pattern, and gives each original entry's new place. */
static int32_t *merge_entries(storage *held, cw_batch_folder *batch) {
  cw_triplets *pattern = &held->pattern;
  const int64_t size = 2 * pattern->entries + 1;
  int32_t *places = CW_NEW(&held->arena, int32_t, pattern->entries);
  int32_t *table = CW_NEW(&held->arena, int32_t, size); /* hashed; holds places from 1 */
  for (int64_t k = 0; table && k < pattern->entries; k++) {
    const int32_t row = pattern->rows[k];
    const int32_t column = pattern->columns[k];
    int64_t slot = ((uint64_t)row * CW_MAX_SPECIES + column) * 0x9e3779b97f4a7c15 % size;
    while (table[slot] &&
           (pattern->rows[table[slot] - 1] != row || pattern->columns[table[slot] - 1] != column))
      slot = (slot + 1) % size;
    if (!table[slot]) {
      pattern->rows[batch->entries] = row;
      pattern->columns[batch->entries] = column;
      table[slot] = ++batch->entries;
    }
    places[k] = table[slot] - 1;
  }
  return places;
}

/* Sums the values of repeated entries, and mirrors those of a symmetric pattern. */
static cw_status expand_values(const cw_context *context, storage *held, cw_batch_folder *batch) {
  const int32_t *places = merge_entries(held, batch);
  CW_TRY(held->arena.status);
  const cw_market_header header = held->pattern.header;
  if (batch->entries == header.stored && held->pattern.entries == header.stored) return CW_OK;
  double *values =
      cw_arena_take(&held->arena, CW_HOST, batch->cells, batch->entries * sizeof(double));
  CW_TRY(held->arena.status);
#pragma omp parallel for num_threads(cw_io_threads(context, 8 * batch->cells * header.stored))
  for (int64_t cell = 0; cell < batch->cells; cell++) {
    double *to = memset(values + cell * batch->entries, 0, batch->entries * sizeof(double));
    for (int64_t k = 0, mirror = header.stored; k < header.stored; k++) {
      const double value = batch->values[cell * header.stored + k];
      to[places[k]] += value;
      if (header.symmetry != CW_GENERAL && batch->rows[places[k]] != batch->columns[places[k]])
        to[places[mirror++]] += header.symmetry == CW_SKEW ? -value : value;
    }
  }
  batch->values = values;
  return CW_OK;
}

static cw_status read_folder(const cw_context *context, const char *folder,
                             cw_batch_folder *batch) {
  storage *held = batch->storage;
  CW_TRY(open_files(folder, held));
  CW_TRY(read_pattern(context, held));
  batch->species = held->pattern.header.rows;
  batch->rows = held->pattern.rows;
  batch->columns = held->pattern.columns;
  batch->cells = as_cells(held->arrays[BATCH_VALUES].shape).rows;
  CW_TRY(check_shapes(held, batch->cells));
  CW_TRY(load_array(context, held, BATCH_VALUES, &batch->values));
  CW_TRY(load_array(context, held, BATCH_RHS, &batch->rhs));
  CW_TRY(load_array(context, held, BATCH_WEIGHTS, &batch->weights));
  CW_TRY(load_array(context, held, BATCH_SOLUTION, &batch->solution));
  CW_TRY(check_weights(context, batch));
  return expand_values(context, held, batch);
}

cw_status cw_read_batch(const cw_context *context, const char *folder, cw_batch_folder *batch) {
  CW_REQUIRE(batch, "cw_read_batch: batch is NULL");
  *batch = (cw_batch_folder){0};
  CW_REQUIRE(folder, "cw_read_batch: folder is NULL");
  batch->storage = calloc(1, sizeof(storage));
  if (!batch->storage) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a batch");
  const cw_status status = read_folder(context, folder, batch);
  if (status != CW_OK) cw_batch_folder_free(batch);
  return status;
}

void cw_batch_folder_free(cw_batch_folder *batch) {
  if (!batch || !batch->storage) return;
  storage *held = batch->storage;
  for (int file = 0; file < BATCH_FILES; file++) cw_input_close(&held->inputs[file]);
  for (int file = 0; file < BATCH_ARRAYS; file++) cw_array_free(&held->converted[file]);
  cw_triplets_free(&held->pattern);
  cw_arena_free(&held->arena);
  free(held);
  *batch = (cw_batch_folder){0};
}
