/* Finding, reading and writing single entries, valid as C and as CUDA. */
#ifndef CELLWISE_SPARSE_ENTRIES_H
#define CELLWISE_SPARSE_ENTRIES_H

#include <stdbool.h>

#include "cellwise/sparse.h"
#include "core/numeric.h"

/* A value while it is worked on: `integer` for CW_INT64, else `real`. */
typedef union {
  double real;
  int64_t integer;
} cw_scalar;

CW_INLINE cw_scalar cw_real(double value) {
  cw_scalar scalar;
  scalar.real = value;
  return scalar;
}

CW_INLINE cw_scalar cw_integer(int64_t value) {
  cw_scalar scalar;
  scalar.integer = value;
  return scalar;
}

CW_INLINE cw_scalar cw_whole(cw_type type, int64_t value) {
  return type == CW_INT64 ? cw_integer(value) : cw_real((double)value);
}

CW_INLINE bool cw_nonzero(cw_type type, cw_scalar value) {
  return type == CW_INT64 ? value.integer != 0 : value.real != 0;
}

CW_INLINE cw_scalar cw_plus(cw_type type, cw_scalar a, cw_scalar b) {
  return type == CW_INT64 ? cw_integer((int64_t)((uint64_t)a.integer + (uint64_t)b.integer))
                          : cw_real(a.real + b.real);
}

/* values[k], or 1 for a pattern. */
CW_INLINE cw_scalar cw_load(cw_type type, const void *values, int64_t k) {
  if (!values) return cw_whole(type, 1);
  if (type == CW_FLOAT) return cw_real(((const float *)values)[k]);
  return type == CW_INT64 ? cw_integer(((const int64_t *)values)[k])
                          : cw_real(((const double *)values)[k]);
}

CW_INLINE void cw_store(cw_type type, void *values, int64_t k, cw_scalar value) {
  if (type == CW_FLOAT)
    ((float *)values)[k] = (float)value.real;
  else if (type == CW_INT64)
    ((int64_t *)values)[k] = value.integer;
  else
    ((double *)values)[k] = value.real;
}

/* The last place whose item is at most `key`, or else `first`, in a range that is not empty. The
 * number of steps depends on the length alone, so the lanes of a warp keep together. */
CW_INLINE int32_t cw_last_up_to(const int32_t *sorted, int32_t first, int32_t end, int32_t key) {
  for (int32_t count = end - first; count > 1;) {
    const int32_t half = count >> 1, middle = first + half;
    first = sorted[middle] <= key ? middle : first;
    count -= half;
  }
  return first;
}

/* The first place whose item is at least `key`, or else `end`. */
CW_INLINE int32_t cw_lower_bound(const int32_t *sorted, int32_t first, int32_t end, int32_t key) {
  if (first == end) return end;
  const int32_t place = cw_last_up_to(sorted, first, end, key - 1);
  return place + (sorted[place] < key);
}

/* The row that holds an entry. */
CW_INLINE int32_t cw_row_of(const cw_csr *csr, int32_t entry) {
  return cw_last_up_to(csr->row_starts, 0, csr->rows, entry);
}

/* The entry in a row and column, or -1 if there is none. */
CW_INLINE int32_t cw_find_entry(const cw_csr *csr, int32_t row, int32_t column) {
  const int32_t end = csr->row_starts[row + 1];
  const int32_t k = cw_lower_bound(csr->column_indices, csr->row_starts[row], end, column);
  return k < end && csr->column_indices[k] == column ? k : -1;
}

CW_INLINE bool cw_is_zero(const cw_csr *csr, int32_t entry) {
  return !cw_nonzero(csr->type, cw_load(csr->type, csr->values, entry));
}

CW_INLINE bool cw_lies_outside(const cw_coo *coo, int32_t k) {
  return (uint32_t)coo->row_indices[k] >= (uint32_t)coo->rows ||
         (uint32_t)coo->column_indices[k] >= (uint32_t)coo->columns;
}

CW_INLINE bool cw_breaks_order(const cw_coo *coo, int32_t k) {
  const int32_t *rows = coo->row_indices, *columns = coo->column_indices;
  return k > 0 && (rows[k] == rows[k - 1] ? columns[k] <= columns[k - 1] : rows[k] < rows[k - 1]);
}

/* Points an entry from its end of lower rank to the other. If it is no edge, its row is the one
 * that assembly drops. */
CW_INLINE void cw_orient_entry(const cw_coo *coo, const int32_t *ranks, int32_t k, int32_t *rows,
                               int32_t *columns) {
  const int32_t from = ranks[coo->row_indices[k]], to = ranks[coo->column_indices[k]];
  const bool edge = from != to && cw_nonzero(coo->type, cw_load(coo->type, coo->values, k));
  rows[k] = edge ? (int32_t)cw_min(from, to) : coo->rows;
  columns[k] = (int32_t)cw_max(from, to);
}

#endif
