/* SUNDIALS' block-CSR matrix for CUDA. Its values are used where they lie. */
#include <string.h>

#include "matrices.h"

/* Their header needs C++ and CUDA. They resolve in an application that has such a matrix. */
int SUNMatrix_cuSparse_NumBlocks(SUNMatrix A) __attribute__((weak));
int SUNMatrix_cuSparse_BlockRows(SUNMatrix A) __attribute__((weak));
int SUNMatrix_cuSparse_BlockColumns(SUNMatrix A) __attribute__((weak));
int SUNMatrix_cuSparse_BlockNNZ(SUNMatrix A) __attribute__((weak));
int *SUNMatrix_cuSparse_IndexPointers(SUNMatrix A) __attribute__((weak));
int *SUNMatrix_cuSparse_IndexValues(SUNMatrix A) __attribute__((weak));
double *SUNMatrix_cuSparse_Data(SUNMatrix A) __attribute__((weak));

static cw_status check(SUNMatrix A, const cw_batch_shape *shape) {
  if (!SUNMatrix_cuSparse_NumBlocks)
    return FAIL(CW_ERROR_UNSUPPORTED, "the program does not export SUNDIALS' cuSPARSE matrix");
  const int cells = SUNMatrix_cuSparse_NumBlocks(A);
  const int rows = SUNMatrix_cuSparse_BlockRows(A);
  const int columns = SUNMatrix_cuSparse_BlockColumns(A);
  REQUIRE(cells == shape->cells && rows == shape->species && columns == shape->species,
          "the cuSPARSE matrix has %d blocks of %d by %d, but the vector %" PRId64
          " cells of %d species",
          cells, rows, columns, shape->cells, shape->species);
  return CW_OK;
}

/* Leaves the row starts, and after them the columns, in `reading->downloaded`. */
static cw_status download(SUNMatrix A, const cw_batch_shape *shape, int32_t entries,
                          cw_reading *reading) {
  const int32_t starts = shape->species + 1;
  if (reading->download_capacity < (int64_t)starts + entries) {
    free(reading->downloaded);
    reading->download_capacity = 0;
    reading->downloaded = calloc((size_t)starts + entries, sizeof(int32_t));
    NEED(reading->downloaded);
    reading->download_capacity = (int64_t)starts + entries;
  }
  TRY(cw_copy(shape->context, reading->downloaded, SUNMatrix_cuSparse_IndexPointers(A),
              starts * sizeof(int32_t)));
  TRY(cw_copy(shape->context, reading->downloaded + starts, SUNMatrix_cuSparse_IndexValues(A),
              entries * sizeof(int32_t)));
  const int32_t used = reading->downloaded[shape->species];
  REQUIRE(used > 0 && used <= entries,
          "the cuSPARSE matrix's rows hold %d of its %d entries per block; SUNMatZero erases the "
          "pattern unless SUNMatrix_cuSparse_SetFixedPattern was called",
          used, entries);
  return CW_OK;
}

static cw_status analyse(cw_pattern *pattern, const int32_t *found, int32_t species, size_t bytes) {
  TRY(cw_pattern_allocate(pattern, false, species, found[species]));
  memcpy(pattern->starts, found, bytes);
  TRY(cw_pattern_analyse(pattern, species));
  const int32_t absent = cw_absent_diagonal(pattern->plan);
  REQUIRE(absent < 0,
          "the cuSPARSE matrix lacks diagonal entry (%d, %d), counting from 0, where its "
          "SUNMatScaleAddI would not add the identity",
          absent, absent);
  return CW_OK;
}

static cw_status read(SUNMatrix A, const cw_access *access, cw_reading *reading) {
  const int32_t species = access->shape.species;
  const int32_t entries = SUNMatrix_cuSparse_BlockNNZ(A);
  TRY(cw_access_await(access, NULL));
  TRY(download(A, &access->shape, entries, reading));
  const int32_t *found = reading->downloaded;
  const size_t bytes = ((size_t)species + 1 + found[species]) * sizeof *found;
  cw_pattern *pattern = &reading->pattern;
  if (!pattern->plan || pattern->by_column || pattern->starts[species] != found[species] ||
      memcmp(pattern->starts, found, bytes) != 0) {
    cw_reading_forget_pattern(reading);
    const cw_status status = analyse(pattern, found, species, bytes);
    if (status != CW_OK) cw_reading_forget_pattern(reading);
    TRY(status);
  }
  reading->plan = pattern->plan;
  reading->matrices = (cw_matrices){.cells = access->shape.cells,
                                    .a = SUNMatrix_cuSparse_Data(A),
                                    .strides = {.cell = entries, .entry = 1}};
  return CW_OK;
}

const cw_matrix_kind cw_cusparse_matrix_kind = {check, read};
