/* Writing Matrix Market files. */
#include <inttypes.h>

#include "io/market.h"
#include "io/number.h"
#include "sparse/entries.h"
#include "sparse/matrix.h"

enum { ENTRY_CHARACTERS = 2 * sizeof "2147483647" + CW_NUMBER_CHARACTERS + 1 };

static char *format_value(char *text, const cw_csr *matrix, int64_t k) {
  const cw_scalar scalar = cw_load(matrix->type, matrix->values, k);
  if (matrix->type != CW_INT64) return cw_format_real(text, scalar.real);
  const int64_t value = scalar.integer;
  if (value < 0) *text++ = '-';
  return cw_format_integer(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char *format_entries(const void *data, int64_t first, int64_t last, char *text) {
  const cw_csr *matrix = data;
  int32_t row = cw_row_of(matrix, first);
  for (int64_t k = first; k < last; k++) {
    while (matrix->row_starts[row + 1] <= k) row++;
    text = cw_format_integer(text, row + 1);
    *text++ = ' ';
    text = cw_format_integer(text, matrix->column_indices[k] + 1);
    if (matrix->values) {
      *text++ = ' ';
      text = format_value(text, matrix, k);
    }
    *text++ = '\n';
  }
  return text;
}

static cw_status write_rows(const cw_context *context, const char *path, const cw_csr *matrix) {
  cw_output output;
  CW_TRY(cw_output_open(path, &output));
  const char *field = matrix->type == CW_INT64 ? "integer" : "real";
  fprintf(output.stream, "%%%%MatrixMarket matrix coordinate %s general\n%d %d %d\n",
          matrix->values ? field : "pattern", matrix->rows, matrix->columns, matrix->entries);
  return cw_output_close(&output, cw_output_text(context, &output, matrix->entries,
                                                 ENTRY_CHARACTERS, format_entries, matrix));
}

cw_status cw_write_sparse(const char *path, const cw_sparse *matrix) {
  CW_REQUIRE(matrix, "cw_write_sparse: matrix is NULL");
  cw_arena scratch = {.context = matrix->context};
  cw_csr host;
  cw_status status = cw_csr_stage(&scratch, CW_HOST, &matrix->csr, &host);
  if (status == CW_OK) status = write_rows(matrix->context, path, &host);
  cw_arena_free(&scratch);
  return status;
}

static char *format_by_columns(const void *data, int64_t first, int64_t last, char *text) {
  const cw_array *array = data;
  for (int64_t k = first; k < last; k++) {
    text = cw_format_real(text, array->values[k % array->rows * array->columns + k / array->rows]);
    *text++ = '\n';
  }
  return text;
}

cw_status cw_write_market_array(const cw_context *context, cw_output *output,
                                const cw_array *array) {
  fprintf(output->stream, "%%%%MatrixMarket matrix array real general\n%" PRId64 " %" PRId64 "\n",
          array->rows, array->columns);
  return cw_output_text(context, output, array->rows * array->columns, CW_NUMBER_CHARACTERS + 1,
                        format_by_columns, array);
}
