/* A SUNSparseMatrix that couples no cells.
 *
 * Callbacks write the indices anew each time, so each set-up checks them. If every block has the
 * known pattern, the values are used where they lie. Otherwise they are gathered into the union of
 * the blocks' patterns, which grows when an entry is not in it. A line is a row of a CSR matrix or
 * a column of a CSC one. */
#include <string.h>
#include <sunmatrix/sunmatrix_sparse.h>

#include "matrices.h"

enum { ENTRIES_FOR_THREADS = 131072 };

typedef struct {
  int64_t cells;
  int32_t species;
  cw_strides strides; /* of the lines' numbers */
  bool by_column;
  const sunindextype *starts;
  const sunindextype *indices;
  const double *values;
  int64_t capacity;
  int threads;
} sparse_matrix;

static cw_status check(SUNMatrix A, const cw_batch_shape *shape) {
  const int64_t unknowns = shape->cells * shape->species;
  REQUIRE(SM_ROWS_S(A) == unknowns && SM_COLUMNS_S(A) == unknowns,
          "the sparse matrix is %" PRId64 " by %" PRId64 ", but the vector has %" PRId64
          " unknowns",
          (int64_t)SM_ROWS_S(A), (int64_t)SM_COLUMNS_S(A), unknowns);
  return CW_OK;
}

static int64_t line_of(const sparse_matrix *matrix, int64_t cell, int32_t species) {
  return cell * matrix->strides.cell + species * matrix->strides.entry;
}

/* The species that `index` names in this cell, or -1 if it lies outside the cell. */
static int32_t species_of(const sparse_matrix *matrix, int64_t cell, int64_t index) {
  if (index < cell * matrix->strides.cell) return -1;
  int64_t species = index - cell * matrix->strides.cell;
  if (matrix->strides.entry != 1)
    species = species % matrix->strides.entry == 0 ? species / matrix->strides.entry : -1;
  return species < matrix->species ? (int32_t)species : -1;
}

static bool is_in_storage(const sparse_matrix *matrix, int64_t line) {
  const sunindextype *starts = matrix->starts + line;
  return starts[0] >= 0 && starts[0] <= starts[1] && starts[1] <= matrix->capacity;
}

/* Whether the values are already a cell-major batch of the pattern. */
static bool is_packed(const sparse_matrix *matrix, const cw_pattern *pattern) {
  const int32_t species = matrix->species;
  const int32_t entries = pattern->starts[species];
  if (matrix->strides.entry != 1 || matrix->cells * entries > matrix->capacity) return false;
  int64_t difference = 0;
#pragma omp parallel for num_threads(matrix->threads) reduction(| : difference)
  for (int64_t cell = 0; cell < matrix->cells; cell++) {
    const sunindextype *starts = matrix->starts + cell * species;
    const sunindextype *indices = matrix->indices + cell * entries;
    for (int32_t k = 0; k <= species; k++)
      difference |= starts[k] ^ (cell * entries + pattern->starts[k]);
    for (int32_t k = 0; k < entries; k++)
      difference |= indices[k] ^ (cell * species + pattern->indices[k]);
  }
  return difference == 0;
}

/* `places` maps a species to its entry in the line at hand; elsewhere it holds stale entries. */
static bool gather_cell(const sparse_matrix *matrix, const cw_pattern *pattern, int64_t cell,
                        int32_t *places, double *values) {
  for (int32_t species = 0; species < matrix->species; species++) {
    const int32_t first = pattern->starts[species];
    const int32_t last = pattern->starts[species + 1];
    for (int32_t k = first; k < last; k++) {
      places[pattern->indices[k]] = k;
      values[k] = 0;
    }
    const int64_t line = line_of(matrix, cell, species);
    if (!is_in_storage(matrix, line)) return false;
    for (int64_t k = matrix->starts[line]; k < matrix->starts[line + 1]; k++) {
      const int32_t other = species_of(matrix, cell, matrix->indices[k]);
      if (other < 0 || places[other] < first || places[other] >= last) return false;
      values[places[other]] += matrix->values[k];
    }
  }
  return true;
}

/* Gives false if some entry is not in the pattern. */
static bool gather(const sparse_matrix *matrix, const cw_pattern *pattern, double *values) {
  const int32_t entries = pattern->starts[matrix->species];
  bool fits = true;
#pragma omp parallel num_threads(matrix->threads) reduction(&& : fits)
  {
    int32_t places[CW_MAX_SPECIES];
    memset(places, -1, matrix->species * sizeof *places);
#pragma omp for
    for (int64_t cell = 0; cell < matrix->cells; cell++)
      fits = fits && gather_cell(matrix, pattern, cell, places, values + cell * entries);
  }
  return fits;
}

/* A pattern that grows line by line, in the order in which its entries are met. */
typedef struct {
  cw_pattern pattern;
  int64_t capacity;
  int32_t entries;
  int32_t last_line[CW_MAX_SPECIES]; /* in which each species was met, from 1 */
} pattern_builder;

static cw_status add_entry(pattern_builder *builder, int32_t species, int32_t line, int32_t other) {
  if (builder->last_line[other] == line + 1) return CW_OK;
  builder->last_line[other] = line + 1;
  if (builder->entries == builder->capacity) {
    cw_pattern larger;
    TRY(cw_pattern_allocate(&larger, builder->pattern.by_column, species, 2 * builder->capacity));
    memcpy(larger.starts, builder->pattern.starts,
           (species + 1 + builder->capacity) * sizeof(int32_t));
    cw_pattern_free(&builder->pattern);
    builder->pattern = larger;
    builder->capacity *= 2;
  }
  builder->pattern.indices[builder->entries++] = other;
  return CW_OK;
}

static cw_status refuse_entry(const sparse_matrix *matrix, int64_t line, int64_t index) {
  const bool inside = index >= 0 && index < matrix->cells * matrix->species;
  return FAIL(CW_ERROR_ARGUMENT,
              "entry (%" PRId64 ", %" PRId64 ") of the sparse matrix, counting from 0, %s (%" PRId64
              " cells of %d species, %s)",
              matrix->by_column ? index : line, matrix->by_column ? line : index,
              inside ? "couples two cells" : "lies outside it", matrix->cells, matrix->species,
              matrix->strides.entry == 1 ? "cell-major" : "species-major");
}

static cw_status add_line(const sparse_matrix *matrix, int64_t cell, int32_t species,
                          pattern_builder *builder) {
  const int64_t line = line_of(matrix, cell, species);
  REQUIRE(is_in_storage(matrix, line),
          "the sparse matrix's index pointers are invalid at %s %" PRId64
          "; SUNMatZero erases them, so the Jacobian function must write them all",
          matrix->by_column ? "column" : "row", line);
  for (int64_t k = matrix->starts[line]; k < matrix->starts[line + 1]; k++) {
    const int32_t other = species_of(matrix, cell, matrix->indices[k]);
    if (other < 0) return refuse_entry(matrix, line, matrix->indices[k]);
    TRY(add_entry(builder, matrix->species, species, other));
  }
  return CW_OK;
}

/* The union of the first `cells` blocks' patterns and `known`, which may be empty. */
static cw_status build_union(const sparse_matrix *matrix, int64_t cells, const cw_pattern *known,
                             pattern_builder *builder) {
  const int32_t species = matrix->species;
  builder->capacity = 8 * species;
  TRY(cw_pattern_allocate(&builder->pattern, matrix->by_column, species, builder->capacity));
  for (int32_t line = 0; line < species; line++) {
    for (int64_t cell = 0; cell < cells; cell++) TRY(add_line(matrix, cell, line, builder));
    if (known->plan)
      for (int32_t k = known->starts[line]; k < known->starts[line + 1]; k++)
        TRY(add_entry(builder, species, line, known->indices[k]));
    builder->pattern.starts[line + 1] = builder->entries;
  }
  REQUIRE(builder->entries > 0 || cells < matrix->cells, "the sparse matrix has no entries");
  return CW_OK;
}

static cw_status unite(const sparse_matrix *matrix, int64_t cells, cw_reading *reading) {
  pattern_builder builder = {0};
  const cw_status status = build_union(matrix, cells, &reading->pattern, &builder);
  cw_reading_forget_pattern(reading);
  reading->pattern = builder.pattern;
  if (status != CW_OK) cw_reading_forget_pattern(reading);
  return status;
}

/* Sets the values if the matrix fits the pattern, and leaves them NULL if not. */
static cw_status fit(const sparse_matrix *matrix, cw_reading *reading) {
  const cw_pattern *pattern = &reading->pattern;
  const int32_t entries = pattern->starts[matrix->species];
  if (entries == 0) return CW_OK;
  if (is_packed(matrix, pattern)) {
    reading->matrices.a = matrix->values;
    return CW_OK;
  }
  if (!reading->gathered) reading->gathered = malloc(matrix->cells * entries * sizeof(double));
  NEED(reading->gathered);
  if (gather(matrix, pattern, reading->gathered)) reading->matrices.a = reading->gathered;
  return CW_OK;
}

static sparse_matrix describe(SUNMatrix A, const cw_batch_shape *shape) {
  return (sparse_matrix){
      .cells = shape->cells,
      .species = shape->species,
      .strides = cw_layout_strides(shape->layout, shape->cells, shape->species),
      .by_column = SM_SPARSETYPE_S(A) == CSC_MAT,
      .starts = SM_INDEXPTRS_S(A),
      .indices = SM_INDEXVALS_S(A),
      .values = SM_DATA_S(A),
      .capacity = SM_NNZ_S(A),
      .threads = SM_NNZ_S(A) < ENTRIES_FOR_THREADS ? 1 : cw_context_threads(shape->context)};
}

static cw_status read(SUNMatrix A, const cw_access *access, cw_reading *reading) {
  const sparse_matrix matrix = describe(A, &access->shape);
  reading->matrices = (cw_matrices){.cells = matrix.cells};
  if (!reading->pattern.plan || reading->pattern.by_column != matrix.by_column) {
    cw_reading_forget_pattern(reading);
    TRY(unite(&matrix, 1, reading)); /* the first block is most often like all the others */
  }
  TRY(fit(&matrix, reading));
  if (!reading->matrices.a) {
    TRY(unite(&matrix, matrix.cells, reading));
    TRY(fit(&matrix, reading));
  }
  if (!reading->pattern.plan) TRY(cw_pattern_analyse(&reading->pattern, matrix.species));
  reading->plan = reading->pattern.plan;
  return CW_OK;
}

const cw_matrix_kind cw_sparse_matrix_kind = {check, read};
