/* The entries of a Matrix Market file.
 *
 * The text is cut into one piece per thread. A first pass counts each piece's entries, which checks
 * the size line before anything is allocated; a second parses them straight into their places. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/numeric.h"
#include "core/order.h"
#include "io/market.h"
#include "io/market_text.h"

enum { MAX_PIECES = 64 };

typedef struct {
  text_span text;
  int64_t first; /* the number of its first entry */
  int64_t count;
  const char *fault; /* what is wrong with the line before `text`, or NULL */
} piece;

typedef struct {
  const cw_input *input;
  const cw_market_header *header;
  int32_t count;
  piece pieces[MAX_PIECES];
} body;

static int64_t count_entries(text_span text, char newline) {
  int64_t count = 0;
  for (text_span line; take_data_line(&text, newline, &line);) count++;
  return count;
}

static void cut_body(const cw_context *context, body *cut) {
  const char *end = cut->input->bytes + cut->input->size;
  const char *start = cut->header->body;
  cut->count = cw_min(cw_io_threads(context, end - start), MAX_PIECES);
  for (int32_t p = 0; p < cut->count; p++) {
    text_span rest = {start + (end - start) / (cut->count - p), end};
    take_line(&rest, cut->header->newline);
    cut->pieces[p] = (piece){.text = {start, rest.at}};
    start = rest.at;
  }
#pragma omp parallel for num_threads(cut->count)
  for (int32_t p = 0; p < cut->count; p++)
    cut->pieces[p].count = count_entries(cut->pieces[p].text, cut->header->newline);
  for (int32_t p = 1; p < cut->count; p++)
    cut->pieces[p].first = cut->pieces[p - 1].first + cut->pieces[p - 1].count;
}

/* Returns what is wrong with an entry's line, or NULL. Its indices count from 1. */
static inline const char *parse_entry(const cw_market_header *header, text_span line, int64_t *row,
                                      int64_t *column, double *value) {
  if (header->dense)
    return take_real(&line, value) && !has_field(&line) ? NULL : "expected one float64 value";
  if (!take_integer(&line, row) || !take_integer(&line, column))
    return "expected a row and a column, separated by blanks";
  if (!header->pattern && !take_real(&line, value))
    return "expected a float64 value, such as -1.5e-3, after the row and the column";
  if (has_field(&line))
    return header->pattern ? "the banner says pattern, but a value follows the row and the column"
                           : "text follows the row, the column and the value";
  if (*row < 1 || *column < 1) return "an index is out of range; indices count from 1";
  if (*row > header->rows) return "the row index is out of range of the size line";
  if (*column > header->columns) return "the column index is out of range of the size line";
  if (header->symmetry == CW_SKEW && *row == *column && *value != 0)
    return "a skew-symmetric matrix has a zero diagonal";
  return NULL;
}

/* Stores the entries in those arrays of `to` that exist. */
static void parse_piece(const cw_market_header *header, const cw_triplets *to, piece *part) {
  text_span text = part->text;
  text_span line;
  for (int64_t k = part->first; take_data_line(&text, header->newline, &line); k++) {
    int64_t row = 0;
    int64_t column = 0;
    double value = 1;
    const char *fault = parse_entry(header, line, &row, &column, &value);
    if (fault) {
      *part = (piece){.text = line, .fault = fault};
      return;
    }
    if (to->values) to->values[k] = value;
    if (!to->rows) continue;
    to->rows[k] = row - 1;
    to->columns[k] = column - 1;
  }
}

static cw_status parse_body(body *cut, const cw_triplets *to) {
#pragma omp parallel for num_threads(cut->count)
  for (int32_t p = 0; p < cut->count; p++) parse_piece(cut->header, to, &cut->pieces[p]);
  for (const piece *part = cut->pieces; part < cut->pieces + cut->count; part++)
    if (part->fault)
      return cw_market_bad_line(cut->input, cut->header->newline, part->text.at, "%s", part->fault);
  return CW_OK;
}

/* Cuts the body and checks its length. A malformed line is the likelier cause of a wrong one. */
static cw_status open_body(const cw_context *context, const cw_input *input,
                           const cw_market_header *header, body *cut) {
  *cut = (body){.input = input, .header = header};
  cut_body(context, cut);
  const piece *last = &cut->pieces[cut->count - 1];
  const int64_t found = last->first + last->count;
  if (found == header->stored) return CW_OK;
  const bool short_file = found < header->stored;
  const bool cut_in_line = short_file && input->bytes[input->size - 1] != header->newline;
  if (!cut_in_line) CW_TRY(parse_body(cut, &(cw_triplets){0}));
  return CW_BAD_FILE(input, "%s: its size line calls for %" PRId64 " entries, and it has %" PRId64,
                     short_file ? "truncated" : "too long", header->stored, found);
}

/* Gives the entries of the array format their places: down each column of the stored triangle. */
static void number_dense(const cw_triplets *triplets) {
  const cw_market_header *header = &triplets->header;
  int64_t k = 0;
  for (int32_t column = 0; column < header->columns; column++) {
    int32_t row = header->symmetry == CW_GENERAL ? 0 : column + (header->symmetry == CW_SKEW);
    for (; row < header->rows; row++, k++) {
      triplets->rows[k] = row;
      triplets->columns[k] = column;
    }
  }
}

/* A symmetric file that gives both (i, j) and (j, i) may mean their sum, or either of them. */
static cw_status refuse_mirror_pairs(const cw_input *input, const cw_triplets *triplets) {
  const int64_t count = triplets->header.stored;
  cw_status status = CW_OK;
  int64_t *keys = cw_io_allocate(count, sizeof *keys, &status);
  CW_TRY(status);
  for (int64_t k = 0; k < count; k++) {
    const int32_t row = triplets->rows[k];
    const int32_t column = triplets->columns[k];
    keys[k] = cw_max(row, column) << 32 | cw_min(row, column) << 1 | (row < column);
  }
  cw_sort_keys(keys, count);
  for (int64_t k = 1; k < count && status == CW_OK; k++)
    if ((keys[k - 1] ^ keys[k]) == 1)
      status = CW_BAD_FILE(input,
                           "the entry (%d, %d) and its mirror image are both given, but a "
                           "symmetric file holds one triangle; a whole matrix is \"general\"",
                           (int)(keys[k] >> 32) + 1, (int)((uint32_t)keys[k] >> 1) + 1);
  free(keys);
  return status;
}

static cw_status add_mirrors(const cw_input *input, body *cut, cw_triplets *triplets) {
  int32_t *rows = triplets->rows;
  int32_t *columns = triplets->columns;
  int64_t starts[MAX_PIECES + 1] = {triplets->entries};
  int64_t above = 0;
#pragma omp parallel for num_threads(cut->count) reduction(+ : above)
  for (int32_t p = 0; p < cut->count; p++) {
    const piece part = cut->pieces[p];
    int64_t count = 0;
    for (int64_t k = part.first; k < part.first + part.count; k++) {
      count += rows[k] != columns[k];
      above += rows[k] < columns[k];
    }
    starts[p + 1] = count;
  }
  for (int32_t p = 0; p < cut->count; p++) starts[p + 1] += starts[p];
  triplets->entries = starts[cut->count];
  if (above > 0 && above < triplets->entries - starts[0])
    CW_TRY(refuse_mirror_pairs(input, triplets));
  const double sign = triplets->header.symmetry == CW_SKEW ? -1 : 1;
#pragma omp parallel for num_threads(cut->count)
  for (int32_t p = 0; p < cut->count; p++) {
    const piece part = cut->pieces[p];
    for (int64_t k = part.first, to = starts[p]; k < part.first + part.count; k++) {
      if (rows[k] == columns[k]) continue;
      rows[to] = columns[k];
      columns[to] = rows[k];
      triplets->values[to++] = sign * triplets->values[k];
    }
  }
  return CW_OK;
}

cw_status cw_parse_triplets(const cw_context *context, const cw_input *input,
                            cw_triplets *triplets) {
  *triplets = (cw_triplets){0};
  const cw_market_header *header = &triplets->header;
  CW_TRY(cw_parse_market_header(input, &triplets->header));
  body cut;
  CW_TRY(open_body(context, input, header, &cut));
  const int64_t capacity = header->stored * (header->symmetry == CW_GENERAL ? 1 : 2);
  cw_status status = CW_OK;
  triplets->entries = header->stored;
  triplets->rows = cw_io_allocate(capacity, sizeof(int32_t), &status);
  triplets->columns = cw_io_allocate(capacity, sizeof(int32_t), &status);
  triplets->values = cw_io_allocate(capacity, sizeof(double), &status);
  CW_TRY(status);
  CW_TRY(parse_body(&cut, triplets));
  if (header->dense) number_dense(triplets);
  return header->symmetry == CW_GENERAL ? CW_OK : add_mirrors(input, &cut, triplets);
}

void cw_triplets_free(cw_triplets *triplets) {
  free(triplets->rows);
  free(triplets->columns);
  free(triplets->values);
  *triplets = (cw_triplets){0};
}

/* A pattern needs values only if it is skew, or if some entry is repeated and so sums to 2. */
static cw_status assemble(const cw_context *context, const cw_triplets *triplets,
                          cw_sparse **matrix) {
  const cw_market_header *header = &triplets->header;
  cw_coo list = {header->rows,   header->columns,   triplets->entries,
                 triplets->rows, triplets->columns, NULL,
                 CW_DOUBLE};
  if (header->pattern && header->symmetry != CW_SKEW) {
    CW_TRY(cw_sparse_create_coo(context, &list, matrix));
    cw_csr made;
    cw_sparse_describe(*matrix, &made);
    if (made.entries == list.entries) return CW_OK;
    cw_sparse_destroy(*matrix);
  }
  list.values = triplets->values;
  return cw_sparse_create_coo(context, &list, matrix);
}

cw_status cw_parse_sparse(const cw_context *context, const cw_input *input, cw_sparse **matrix) {
  cw_triplets triplets;
  cw_status status = cw_parse_triplets(context, input, &triplets);
  if (status == CW_OK && triplets.entries > CW_MAX_SPARSE)
    status = CW_FAIL(CW_ERROR_LIMIT, "%s: the limit is %d entries", input->name, CW_MAX_SPARSE);
  if (status == CW_OK) status = assemble(context, &triplets, matrix);
  cw_triplets_free(&triplets);
  return status;
}

static cw_status scatter(const cw_input *input, const cw_triplets *triplets, cw_array *array) {
  const int64_t size = array->rows * array->columns;
  if (size > cw_max(array->rows + array->columns, (1 << 25) + 64 * triplets->entries))
    return CW_BAD_FILE(input, "%" PRId64 " by %" PRId64 " is too large for a dense array",
                       array->rows, array->columns);
  cw_status status = CW_OK;
  array->values = cw_io_allocate(size, sizeof(double), &status);
  CW_TRY(status);
  memset(array->values, 0, size * sizeof(double));
  for (int64_t k = 0; k < triplets->entries; k++) {
    double *sum = &array->values[triplets->rows[k] * array->columns + triplets->columns[k]];
    *sum = *sum == 0 ? triplets->values[k] : *sum + triplets->values[k]; /* keeps -0 */
  }
  return CW_OK;
}

cw_status cw_parse_market_array(const cw_context *context, const cw_input *input, cw_array *array) {
  cw_triplets triplets;
  cw_status status = cw_parse_triplets(context, input, &triplets);
  *array =
      (cw_array){.dimensions = 2, .rows = triplets.header.rows, .columns = triplets.header.columns};
  if (status == CW_OK) status = scatter(input, &triplets, array);
  cw_triplets_free(&triplets);
  return status;
}
