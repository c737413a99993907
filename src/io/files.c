/* Matrices, arrays and vectors by path. A file's content says how to read it, and its extension
 * how to write it. */
#include <inttypes.h>
#include <stdlib.h>

#include "io/market.h"
#include "io/npy.h"

cw_status cw_read_sparse(const cw_context *context, const char *path, cw_sparse **matrix) {
  CW_REQUIRE(context && matrix, "cw_read_sparse: context or matrix is NULL");
  *matrix = NULL;
  cw_input input;
  CW_TRY(cw_input_open(path, &input));
  const cw_status status = cw_parse_sparse(context, &input, matrix);
  cw_input_close(&input);
  return status;
}

static cw_status parse_array(const cw_context *context, const cw_input *input, cw_array *array) {
  if (cw_is_market(input)) return cw_parse_market_array(context, input, array);
  if (!cw_input_starts_with(input, CW_NPY_MAGIC))
    return cw_input_unknown(input, ".npy or Matrix Market");
  cw_npy npy;
  CW_TRY(cw_parse_npy(input, &npy));
  return cw_npy_convert(context, &npy, array);
}

cw_status cw_read_array(const cw_context *context, const char *path, cw_array *array) {
  CW_REQUIRE(array, "cw_read_array: array is NULL");
  *array = (cw_array){0};
  cw_input input;
  CW_TRY(cw_input_open(path, &input));
  const cw_status status = parse_array(context, &input, array);
  cw_input_close(&input);
  if (status != CW_OK) cw_array_free(array);
  return status;
}

cw_status cw_read_vector(const cw_context *context, const char *path, int64_t length,
                         cw_array *vector) {
  CW_TRY(cw_read_array(context, path, vector));
  const int64_t rows = vector->rows;
  const int64_t columns = vector->columns;
  if ((rows == length && columns == 1) || (rows == 1 && columns == length)) {
    *vector = (cw_array){.dimensions = 1, .rows = length, .columns = 1, .values = vector->values};
    return CW_OK;
  }
  cw_array_free(vector);
  return CW_FAIL(CW_ERROR_FILE,
                 "%s: its shape is %" PRId64 " by %" PRId64
                 ", but the matrix needs a vector of length %" PRId64,
                 path, rows, columns, length);
}

void cw_array_free(cw_array *array) {
  if (!array) return;
  free(array->values);
  *array = (cw_array){0};
}

cw_status cw_write_array(const cw_context *context, const char *path, const cw_array *array) {
  CW_REQUIRE(path && array, "cw_write_array: path or array is NULL");
  int64_t count = 0;
  CW_REQUIRE(array->rows >= 0 && array->columns >= 0 &&
                 !__builtin_mul_overflow(array->rows, array->columns, &count) &&
                 (array->dimensions == 2 || (array->dimensions == 1 && array->columns == 1)),
             "cw_write_array: the array's shape is invalid");
  CW_REQUIRE(array->values || count == 0, "cw_write_array: values is NULL");
  const bool market = cw_has_extension(path, ".mtx");
  CW_REQUIRE(market || cw_has_extension(path, ".npy"), "%s: the extension must be .npy or .mtx",
             path);
  cw_output output;
  CW_TRY(cw_output_open(path, &output));
  if (market) return cw_output_close(&output, cw_write_market_array(context, &output, array));
  cw_write_npy(output.stream, array);
  return cw_output_close(&output, CW_OK);
}

cw_status cw_write_vector(const cw_context *context, const char *path, int64_t length,
                          const double *values) {
  const cw_array vector = {
      .dimensions = 1, .rows = length, .columns = 1, .values = (double *)values};
  return cw_write_array(context, path, &vector);
}
