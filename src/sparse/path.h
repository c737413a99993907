/* Cutting a matrix along its merge path, valid as C and as CUDA.
 *
 * The path takes one step for each entry and one for each row's end. Stretches of equal length are
 * equal work whatever the rows look like. A tile is what lies between two points of the path. A row
 * that crosses from one tile to another is split, and summed in a second pass. */
#ifndef CELLWISE_SPARSE_PATH_H
#define CELLWISE_SPARSE_PATH_H

#include "sparse/entries.h"

enum {
  CW_STRETCH_STEPS = 16384,
  CW_CUT_SLACK = 85 /* a cut moves back by up to this many entries to keep a row whole */
};

/* The rows ended and the entries taken so far. */
typedef struct {
  int32_t row;
  int32_t entry;
} cw_point;

/* A row that the tiles from `first` up to `last` leave unfinished, and `last` ends. */
typedef struct {
  int32_t row;
  int32_t first;
  int32_t last;
} cw_split;

CW_INLINE int64_t cw_path_length(const cw_csr *csr) {
  return (int64_t)csr->rows + csr->entries;
}

CW_INLINE int32_t cw_count_stretches(const cw_csr *csr) {
  return (int32_t)cw_divide_up(cw_path_length(csr), CW_STRETCH_STEPS);
}

CW_INLINE cw_point cw_settle(const cw_csr *csr, int32_t row, int32_t entry) {
  const int32_t start = csr->row_starts[row];
  const cw_point point = {row, entry - start <= CW_CUT_SLACK ? start : entry};
  return point;
}

/* Where a stretch begins; the one after the last begins at the path's end. */
CW_INLINE cw_point cw_stretch_start(const cw_csr *csr, int32_t stretch) {
  const int64_t steps = cw_min((int64_t)stretch * CW_STRETCH_STEPS, cw_path_length(csr));
  int32_t low = 0, high = csr->rows;
  while (low < high) {
    const int32_t row = low + (high - low + 1) / 2;
    if ((int64_t)row + csr->row_starts[row] <= steps)
      low = row;
    else
      high = row - 1;
  }
  return cw_settle(csr, low, (int32_t)(steps - low));
}

/* Whether a tile ends a row that an earlier tile began. */
CW_INLINE bool cw_ends_split(const cw_csr *csr, const cw_point *cuts, int32_t tile) {
  const cw_point from = cuts[tile];
  return cuts[tile + 1].row > from.row && from.entry > csr->row_starts[from.row];
}

/* That row, and the tiles that hold it. */
CW_INLINE cw_split cw_split_ended_by(const cw_point *cuts, int32_t tile) {
  const int32_t row = cuts[tile].row;
  int32_t low = 0, high = tile;
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    if (cuts[middle + 1].row < row)
      low = middle + 1;
    else
      high = middle;
  }
  const cw_split split = {row, low, tile};
  return split;
}

/* What y = alpha A x + beta y makes of a row's sum. */
CW_INLINE void cw_blend(double alpha, double sum, double beta, double *y) {
  const double product = alpha == 0 ? 0 : alpha * sum;
  *y = beta == 0 ? product : product + beta * *y;
}

#endif
