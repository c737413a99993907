/* Sorting indices and lists of entries, on the CPU. */
#ifndef CELLWISE_CPU_SPARSE_GROUP_H
#define CELLWISE_CPU_SPARSE_GROUP_H

#include <stdlib.h>

#include "cellwise/sparse.h"

/* An entry's column above its place in the list, so that repeats sort into the list's order. */
typedef int64_t cw_entry_key;

static inline int32_t cw_key_column(cw_entry_key key) {
  return (int32_t)(key >> 32);
}

static inline int32_t cw_key_place(cw_entry_key key) {
  return (int32_t)(uint32_t)key;
}

/* A stable sort, after which row i runs from bounds[i] to bounds[i + 1]. The entries of row
 * `coo->rows` are dropped. `bounds` starts as `coo->rows + 3` zeros. */
void cw_group_by_row(const cw_coo *coo, int threads, int32_t *bounds, cw_entry_key *keys);

static inline int cw_compare_indices(const void *left, const void *right) {
  return *(const int32_t *)left - *(const int32_t *)right;
}

/* Sorts indices, which are not negative, into rising order. */
static inline void cw_sort_indices(int32_t *indices, int32_t count) {
  qsort(indices, count, sizeof *indices, cw_compare_indices);
}

#endif
