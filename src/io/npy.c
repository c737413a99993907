#include "io/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdalign.h>
#include <string.h>

#include "core/numeric.h"

enum { MAGIC_BYTES = sizeof CW_NPY_MAGIC - 1, LONGEST_HEADER = 4096, BLOCK_ROWS = 64 };

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

/* The value that follows `key` in the header's dictionary, or "". */
static const char *find_value(const char *header, const char *key) {
  const char *at = strstr(header, key);
  return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static cw_status parse_type(const cw_input *input, const char *type, cw_npy *npy) {
  static const char *const known[] = {"f8", "f4", "f2", "i8", "i4", "i2",
                                      "i1", "u8", "u4", "u2", "u1", "b1"};
  const int length = strcspn(type, "'\"");
  for (size_t k = 0; length == 3 && strchr("<>|=", *type) && k < sizeof known / sizeof *known;
       k++) {
    if (strncmp(type + 1, known[k], 2) != 0) continue;
    npy->kind = type[1];
    npy->size = type[2] - '0';
    npy->swapped = strchr("<>", *type) && *type != native_order;
    return CW_OK;
  }
  return CW_BAD_FILE(input, "the data type '%.*s' is not supported%s; save the array as float64",
                     (int)cw_min(length, 20), type,
                     length > 1 && type[1] == 'c' ? ", as it is complex" : "");
}

static cw_status parse_shape(const cw_input *input, const char *at, cw_array *shape) {
  int64_t sizes[2] = {1, 1};
  int dimensions = 0;
  bool valid = *at == '(';
  for (at += valid; valid && *(at += strspn(at, " ,L")) != ')'; dimensions++) {
    char *stop = NULL;
    valid = isdigit((unsigned char)*at);
    sizes[dimensions % 2] = strtoimax(at, &stop, 10);
    at = stop;
  }
  if (!valid) return CW_BAD_FILE(input, "%s", "the .npy header has no valid shape");
  if (dimensions > 2)
    return CW_BAD_FILE(input, "the array's shape has %d dimensions, and at most 2 are read",
                       dimensions);
  *shape = (cw_array){.dimensions = cw_max(dimensions, 1), .rows = sizes[0], .columns = sizes[1]};
  return CW_OK;
}

/* Copies out the header's dictionary as a printable string, and finds where the data start. */
static cw_status take_header(const cw_input *input, char *header, cw_npy *npy) {
  const unsigned char *bytes = (const unsigned char *)input->bytes;
  const int version = input->size > MAGIC_BYTES ? bytes[MAGIC_BYTES] : 1;
  if (version < 1 || version > 3) return CW_BAD_FILE(input, "unknown .npy version %d", version);
  const int start = MAGIC_BYTES + 2 + (version == 1 ? 2 : 4);
  int64_t length = 0;
  for (int k = cw_min(start, input->size) - 1; k >= MAGIC_BYTES + 2; k--)
    length = length << 8 | bytes[k];
  if (start + length > input->size)
    return CW_BAD_FILE(input, "%s", "truncated: the file ends within its header");
  const int kept = cw_min(length, LONGEST_HEADER - 1);
  for (int k = 0; k < kept; k++) header[k] = isprint(bytes[start + k]) ? bytes[start + k] : ' ';
  header[kept] = '\0';
  npy->data = input->bytes + start + length;
  return CW_OK;
}

cw_status cw_parse_npy(const cw_input *input, cw_npy *npy) {
  *npy = (cw_npy){0};
  if (!cw_input_starts_with(input, CW_NPY_MAGIC)) return cw_input_unknown(input, ".npy");
  char header[LONGEST_HEADER];
  CW_TRY(take_header(input, header, npy));
  const char *order = find_value(header, "fortran_order");
  npy->fortran_order = strncmp(order, "True", 4) == 0;
  if (!npy->fortran_order && strncmp(order, "False", 5) != 0)
    return CW_BAD_FILE(input, "%s", "the .npy header has no valid fortran_order");
  CW_TRY(parse_type(input, find_value(header, "descr"), npy));
  CW_TRY(parse_shape(input, find_value(header, "shape"), &npy->shape));
  const long double needed = (long double)npy->shape.rows * npy->shape.columns * npy->size;
  const int64_t found = input->bytes + input->size - npy->data;
  if (needed == found) return CW_OK;
  return CW_BAD_FILE(input, "%s: its shape calls for %.0Lf bytes of values, and it has %" PRId64,
                     needed > found ? "truncated" : "too long", needed, found);
}

static bool needs_transposing(const cw_npy *npy) {
  return npy->fortran_order && npy->shape.rows > 1 && npy->shape.columns > 1;
}

const double *cw_npy_in_place(const cw_npy *npy) {
  const bool ready = npy->kind == 'f' && npy->size == sizeof(double) && !npy->swapped &&
                     !needs_transposing(npy) && (uintptr_t)npy->data % alignof(double) == 0;
  return ready ? (const double *)npy->data : NULL;
}

static double from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  if (exponent == 31) size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}

CW_INLINE double load(const char *from, char kind, int size, bool swapped) {
  union {
    char bytes[8];
    double f8;
    float f4;
    uint64_t u8;
    uint32_t u4;
    uint16_t u2;
    uint8_t u1;
  } raw;
  memcpy(raw.bytes, from, size);
  for (int k = 0; swapped && k < size; k++) raw.bytes[k] = from[size - 1 - k];
  if (kind == 'f') return size == 8 ? raw.f8 : size == 4 ? raw.f4 : from_half(raw.u2);
  const uint64_t bits = size == 8 ? raw.u8 : size == 4 ? raw.u4 : size == 2 ? raw.u2 : raw.u1;
  const uint64_t sign = (uint64_t)1 << (8 * size - 1);
  return kind == 'i' ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

/* Converts `count` consecutive values from `first` on, storing them `stride` apart. */
static void convert_run(cw_npy npy, int64_t first, int64_t count, double *to, int64_t stride) {
  const char *from = npy.data + first * npy.size;
  if (npy.size == 8)
    for (int64_t k = 0; k < count; k++)
      to[k * stride] = load(from + k * 8, npy.kind, 8, npy.swapped);
  else if (npy.size == 4)
    for (int64_t k = 0; k < count; k++)
      to[k * stride] = load(from + k * 4, npy.kind, 4, npy.swapped);
  else
    for (int64_t k = 0; k < count; k++)
      to[k * stride] = load(from + k * npy.size, npy.kind, npy.size, npy.swapped);
}

cw_status cw_npy_convert(const cw_context *context, const cw_npy *npy, cw_array *array) {
  *array = npy->shape;
  const int64_t count = array->rows * array->columns;
  cw_status status = CW_OK;
  double *values = array->values = cw_io_allocate(count, sizeof(double), &status);
  CW_TRY(status);
  const int64_t rows = needs_transposing(npy) ? array->rows : count;
  const int64_t columns = needs_transposing(npy) ? array->columns : 1;
#pragma omp parallel for num_threads(cw_io_threads(context, count * sizeof(double)))
  for (int64_t row = 0; row < rows; row += BLOCK_ROWS)
    for (int64_t column = 0; column < columns; column++)
      convert_run(*npy, column * rows + row, cw_min(BLOCK_ROWS, rows - row),
                  values + row * columns + column, columns);
  return CW_OK;
}

void cw_write_npy(FILE *stream, const cw_array *array) {
  enum { LENGTH = 128 - MAGIC_BYTES - 4 };
  char columns[24] = "";
  if (array->dimensions == 2) snprintf(columns, sizeof columns, " %" PRId64, array->columns);
  char header[LENGTH];
  snprintf(header, sizeof header,
           "{'descr': '%cf8', 'fortran_order': False, 'shape': (%" PRId64 ",%s), }", native_order,
           array->rows, columns);
  fprintf(stream, "%s%c%c%c%c%-*s\n", CW_NPY_MAGIC, 1, 0, LENGTH, 0, LENGTH - 1, header);
  if (array->values) fwrite(array->values, sizeof(double), array->rows * array->columns, stream);
}
